//! Asking the network, and where it is unsure the teacher, what type a text has.

use holobiont_core::intuition::{Answer, Reflection};
use holobiont_core::{Colony as Core, Reply, Request, Result, Task, Text};

use super::Colony;

/// The type under which the teacher's calls are reported.
const TYPE: &str = "contemplation";

impl Colony {
    /// Labels a text in up to `depth` rounds, and learns from the teacher's first answer.
    ///
    /// Each question to the teacher is a task, so that it keeps to the budget. With no teacher, or one
    /// that answers no tasks, the result is the network's own.
    pub async fn contemplate(&self, text: &str, depth: u32) -> Result<Reflection> {
        self.contemplate_for(None, text, depth).await
    }

    /// The same, with the teacher paid from `account`.
    pub(crate) async fn contemplate_for(
        &self,
        account: Option<Text>,
        text: &str,
        depth: u32,
    ) -> Result<Reflection> {
        let text = Text::from(text);
        let begin = move |core: &mut Core| {
            let teacher = core.config().intuition.teacher.clone();
            core.intuition().think(&*text, depth).map(|thought| (thought, teacher))
        };
        let (mut thought, teacher) = self.read_latest(begin).await??;
        while let Some((question, teacher)) = thought.question().zip(teacher.as_ref()) {
            let answer = self.consult(teacher, question.request.clone(), account.clone()).await;
            let hear = move |core: &mut Core| {
                core.intuition().hear(&mut thought, answer);
                thought
            };
            thought = self.read_latest(hear).await?;
        }
        let experience = thought.experience();
        self.change(move |core, _| core.absorb(experience)).await?;
        Ok(thought.reflection())
    }

    async fn consult(&self, teacher: &Text, request: Request, account: Option<Text>) -> Answer {
        let task = Task {
            system: Some(request.system),
            messages: request.messages,
            max_tokens: Some(request.max_tokens),
            allow: Some(vec![teacher.clone()]),
            account,
            ..Task::default()
        };
        // The colony's check is for answers, and a label is none.
        let run = super::Run::start(&self.inbox, task.of_type(TYPE).by("solo").into());
        match run.await.and_then(|outcome| outcome.stopped.map_or(Ok(outcome.answer), Err)) {
            Ok(reply) => Answer::Reply(Reply::from(reply.unwrap_or_default())),
            Err(error) => Answer::Failed(error.message),
        }
    }
}
