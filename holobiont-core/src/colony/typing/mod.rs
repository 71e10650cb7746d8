//! Gives an untyped task its type: the network's if it is sure, then the teacher's, then one that has emerged.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Colony;
use super::job::Job;
use super::shared::Record;
use crate::intuition::{Answer, Experience, Forget, Intuition, Query, Settings, Shape, Thought, Verdict};
use crate::step::{Fact, Length, Recourse, Step, Terms};
use crate::trace::Kind;
use crate::{Config, Recognition, Request, Result, Task, Text, TypedBy};

/// With no teacher to ask, an unsure guess is taken only if it is more likely right than wrong.
const LEAST_CONFIDENCE: f64 = 0.5;

/// A task's wait for its teacher.
pub(super) type Pondering = Box<Thought>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Typist {
    /// A colony whose tasks all have types never builds one.
    network: Option<Box<Intuition>>,
    /// The lessons that came from each user's tasks.
    authors: BTreeMap<Text, BTreeSet<u64>>,
    /// What a build without the network was told and could not act on.
    unapplied: Vec<Insight>,
}

/// A change to the network, as the journal has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Insight {
    Observed(Shape),
    Experienced(Experience),
    Taught {
        text: Text,
        label: Text,
    },
    Consolidated,
    Forgot(Forget),
    /// A lesson came from this user's task.
    Authored(Text, u64),
    /// These lessons or, with `None`, all of the user's.
    ForgotLessons(Option<Text>, Option<BTreeSet<u64>>),
}

pub(super) fn erases(insight: &Insight) -> bool {
    matches!(insight, Insight::Forgot(_) | Insight::ForgotLessons(..))
}

pub(super) fn consolidates(insight: &Insight) -> bool {
    matches!(insight, Insight::Consolidated)
}

fn settings(config: &Config) -> Settings {
    let (Recognition { labels, instructions, precision, max_types, memory_mb, .. }, usual) =
        (config.intuition.clone(), Settings::default());
    Settings {
        seed: config.seed,
        precision: precision.unwrap_or(usual.precision),
        max_types: max_types.unwrap_or(usual.max_types),
        memory_mb: memory_mb.unwrap_or(usual.memory_mb),
        labels,
        instructions,
        ..usual
    }
}

fn query(task: &Task) -> Query<'_> {
    Query { text: task.question(), embedding: task.embedding.as_deref(), context: None }
}

impl Typist {
    /// Checks today's settings, and puts them in force.
    pub fn configure(&mut self, config: &Config) -> Result<()> {
        let settings = settings(config);
        let configured = match &mut self.network {
            Some(network) => network.configure(settings),
            None => settings.validate(),
        };
        configured.map_err(|error| error.at("`intuition`"))?;
        core::mem::take(&mut self.unapplied)
            .into_iter()
            .for_each(|insight| drop(self.apply(insight, config)));
        Ok(())
    }

    fn network(&mut self, config: &Config) -> &mut Intuition {
        self.network.get_or_insert_with(|| {
            Intuition::new(settings(config)).expect("the settings were checked").into()
        })
    }

    /// Returns how many lessons were erased. A refused insight changes nothing.
    pub fn apply(&mut self, insight: Insight, config: &Config) -> Result<u64> {
        match insight {
            Insight::Observed(shape) => self.network(config).observe(&shape),
            Insight::Experienced(experience) => self.network(config).absorb(&experience)?,
            Insight::Taught { text, label } => self.network(config).teach(&text, &label)?,
            Insight::Consolidated => self.network(config).consolidate(),
            Insight::Forgot(what) => {
                if what == Forget::Everything {
                    self.authors.clear();
                }
                return self.network(config).forget(what);
            }
            Insight::Authored(user, lesson) => drop(self.authors.entry(user).or_default().insert(lesson)),
            Insight::ForgotLessons(user, lessons) => {
                if let Some(lessons) = lessons.or_else(|| self.authors.remove(&user?)) {
                    self.network(config).forget_identities(&lessons);
                }
            }
        }
        Ok(0)
    }
}

impl Colony {
    /// The network that names the types of untyped tasks.
    pub fn intuition(&mut self) -> &Intuition {
        self.shared.typist.network(&self.config)
    }

    /// Teaches the type of a text, which no teacher overrules. The text goes into saved state.
    pub fn teach(&mut self, text: &str, task_type: &str) -> Result<()> {
        self.share(Insight::Taught { text: text.into(), label: task_type.into() }).map(drop)
    }

    /// Learns from a [`Thought`] that the host has had with [`intuition`](Self::intuition).
    pub fn absorb(&mut self, experience: Experience) -> Result<()> {
        self.share(Insight::Experienced(experience)).map(drop)
    }

    /// Rehearses the network's lessons, and folds its fast layer into the slow one.
    pub fn consolidate(&mut self) -> Result<()> {
        self.commit(Record::Intuited(Insight::Consolidated.into()));
        Ok(())
    }

    /// Erases lessons from the network, and tells how many.
    pub fn forget(&mut self, what: Forget) -> Result<u64> {
        self.share(Insight::Forgot(what))
    }

    /// Erases the lessons from a user's tasks: all, or those whose text `holds`. Tells how many.
    #[cfg(feature = "knowledge")]
    pub(super) fn forget_lessons(
        &mut self,
        user: Option<&str>,
        holds: Option<&dyn Fn(&str) -> bool>,
    ) -> usize {
        let Typist { network, authors, .. } = &self.shared.typist;
        let is_theirs =
            |lesson: &u64| user.is_none_or(|user| authors.get(user).is_some_and(|own| own.contains(lesson)));
        let found = network.iter().flat_map(|it| it.identities(|text| holds.is_none_or(|holds| holds(text))));
        let lessons: BTreeSet<u64> = found.filter(is_theirs).collect();
        let count = lessons.len();
        if holds.is_none() || count > 0 {
            let insight = Insight::ForgotLessons(user.map(Text::from), holds.map(|_| lessons));
            self.commit(Record::Intuited(insight.into()));
        }
        count
    }

    fn share(&mut self, insight: Insight) -> Result<u64> {
        let record = self.journal.is_some().then(|| Record::Intuited(insight.clone().into()));
        let erased = self.shared.typist.apply(insight, &self.config)?;
        self.journal.iter_mut().zip(record).for_each(|(journal, record)| journal.push(record));
        Ok(erased)
    }

    /// Names the task's type, or asks the teacher and leaves the task pondering.
    pub(super) fn recognise(&mut self, job: &mut Job) {
        let task = &job.brief.task;
        let teacher = self.config.intuition.teacher.clone().filter(|teacher| task.allows(teacher));
        let Some(teacher) = teacher else { return self.recognise_alone(job) };
        let Ok(thought) = self.intuition().think(query(task), 1) else { return self.recognise_alone(job) };
        match thought.question() {
            Some(question) => {
                let terms = Terms {
                    length: Length::Exactly(question.request.max_tokens),
                    resample: false,
                    recourse: Recourse::Stay,
                };
                self.order_call(
                    job,
                    Step::TEACHER,
                    Request { model: teacher, ..question.request.clone() }.into(),
                    terms,
                );
                job.pondering = Some(thought.into());
            }
            None => self.finish_thought(job, thought),
        }
    }

    pub(super) fn hear_teacher(&mut self, job: &mut Job, mut thought: Pondering, fact: Fact) {
        let answer = match fact {
            Fact::Replied { reply, .. } => Answer::Reply(*reply),
            _ => Answer::Failed("the call failed".into()),
        };
        self.intuition().hear(&mut thought, answer);
        self.finish_thought(job, *thought);
    }

    fn finish_thought(&mut self, job: &mut Job, thought: Thought) {
        let experience = thought.experience();
        let authored = job.brief.task.user.clone().zip(experience.identity());
        // A lesson that the network has no room for still types this task.
        if !job.is_forgotten
            && self.absorb(experience).is_ok()
            && let Some((user, lesson)) = authored
        {
            self.commit(Record::Intuited(Insight::Authored(user, lesson).into()));
        }
        let round = thought.reflection().rounds.swap_remove(0);
        match (round.verdict, round.label) {
            (Verdict::Alone, Some(label)) => self.name_type(job, label, TypedBy::Network),
            (Verdict::Agreed | Verdict::Disagreed, Some(label)) => {
                self.name_type(job, label, TypedBy::Teacher)
            }
            (Verdict::Unsure, _) => self.recognise_alone(job),
            (_, None) => {}
        }
    }

    fn recognise_alone(&mut self, job: &mut Job) {
        let query = query(&job.brief.task);
        let taught = self.shared.typist.network.as_ref().filter(|network| !network.labels().is_empty());
        let guess = taught.and_then(|network| network.guess(query).ok());
        if let Some(label) = guess
            .filter(|guess| guess.sure || guess.confidence >= LEAST_CONFIDENCE)
            .and_then(|guess| guess.label)
        {
            return self.name_type(job, label, TypedBy::Network);
        }
        // An emergent type only serves to choose by, so it is not worth finding where nothing is chosen.
        let has_choice = job.brief.task.species.is_none() || self.roster.by_price.len() > 1;
        if has_choice
            && self.shared.router.has_signal()
            && let Ok(shape) = Shape::of(query)
        {
            let emerged = self.intuition().type_of(&shape);
            self.commit(Record::Intuited(Insight::Observed(shape).into()));
            emerged.into_iter().for_each(|name| self.name_type(job, name, TypedBy::Emergence));
        }
    }

    fn name_type(&mut self, job: &mut Job, name: Text, by: TypedBy) {
        self.trace.emit(Kind::Intuition, || json!({"type": name, "by": by}));
        job.named = Some((name, by));
    }
}
