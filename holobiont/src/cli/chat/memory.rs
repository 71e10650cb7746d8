//! The chat's commands on memory and cards.

use anyhow::{Context, Result, ensure};
use holobiont::ColonyMemory;
use holobiont::knowledge::{Cue, Filter, Note, Question, Verdict};

use super::{Chat, Conversation};
use crate::cli::forget;
use crate::cli::terminal::{count, label};

/// The memories that `/memories` lists.
const LATEST: usize = 50;

impl Chat {
    fn memory(&self) -> ColonyMemory {
        self.asker
            .persona
            .clone()
            .map_or_else(|| self.colony.memory(), |persona| self.colony.memory_of(persona))
    }

    pub(super) async fn remember(&self, text: &str) -> Result<String> {
        let id = self.memory().remember(Note { user: self.asker.user.clone(), ..text.into() }).await?;
        Ok(format!("Remembered as {id}."))
    }

    pub(super) async fn recall(&self, text: &str) -> Result<String> {
        ensure!(!text.is_empty(), "write it as /recall TEXT; /memories lists them all");
        let found = self.memory().recall(Cue { user: self.asker.user.clone(), ..text.into() }).await?;
        Ok(listing(found.iter().map(|it| (&*it.id, &*it.text))))
    }

    pub(super) async fn memories(&self) -> Result<String> {
        let all = self.memory().timeline(self.asker.user.as_deref(), Filter::default()).await?;
        let earlier = all.len().saturating_sub(LATEST);
        let head = if earlier > 0 { format!("({earlier} earlier)\n") } else { String::new() };
        Ok(head + &listing(all[earlier..].iter().map(|it| (&*it.id, &*it.text))))
    }

    /// The conversation goes too, since its turns may say the same.
    pub(super) async fn forget_memory(&mut self, id: &str) -> Result<String> {
        let was_there = self.memory().forget(self.asker.user.as_deref(), id).await?;
        ensure!(was_there, "there is no memory {}; /memories lists them", label(id));
        self.conversation = Conversation::new();
        Ok("Erased it. A new conversation.".to_owned())
    }

    pub(super) async fn forget_me(&mut self) -> Result<String> {
        let erased = match &self.asker.user {
            Some(user) => {
                forget::everywhere(&self.colony, &self.setup.settings.library.card_files, user).await?
            }
            None => self.forget_nameless().await?,
        };
        self.conversation = Conversation::new();
        // Lessons with no user cannot be told from the owner's own.
        let rest = match self.asker.user {
            None if self.colony.knowledge().read(|deck| !deck.is_empty()).await? => {
                " Without --user, the questions that matched a card are not known to be yours, and stay."
            }
            _ => "",
        };
        Ok(format!("Erased {}.{rest} A new conversation.", count(erased, "item")))
    }

    async fn forget_nameless(&self) -> Result<usize> {
        let (deck, mut erased) = (self.colony.knowledge(), self.memory().forget_user(None).await?);
        for spot in deck.blind_spots().await?.iter().filter(|spot| spot.user.is_none()) {
            erased += usize::from(deck.dismiss_blind_spot(&spot.question).await?);
        }
        Ok(erased)
    }

    pub(super) async fn name_card(&self, id: &str) -> Result<String> {
        ensure!(!id.is_empty(), "write /card ID for the card that answers your last message, or /card none");
        let (text, _) = self.conversation.last.as_ref().context("nothing has been answered yet")?;
        let question = Question { user: self.asker.user.clone(), ..(&**text).into() };
        let (verdict, said) = match id.eq_ignore_ascii_case("none") {
            true => (Verdict::NoCard, "no card".to_owned()),
            false => (Verdict::Right(id.into()), format!("card {}", label(id))),
        };
        self.colony.knowledge().feedback(question, verdict).await?;
        Ok(format!("Learned that {said} answers this."))
    }
}

fn listing<'a>(memories: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let lines: Vec<_> = memories.map(|(id, text)| format!("{id}  {}", text.replace('\n', " "))).collect();
    if lines.is_empty() { "Nothing.".to_owned() } else { lines.join("\n") }
}
