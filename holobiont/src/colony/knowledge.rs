//! The colony's cards, memories and personas.

use holobiont_core::knowledge::{
    Anchoring, BlindSpot, Card, Cue, DeckEdit, DeckReport, DeckSettings, Edited, Explanation, Filter,
    FunctionResult, Knowledge, Layer, Memory, MemoryEdit, MemorySettings, Note, Persona, Question, Recalled,
    Record, Route, Subject, Trust, Verdict,
};
use holobiont_core::{Result, Text};

use super::{Colony, work};
use crate::clock;

impl Colony {
    /// The cards that tasks are routed to before any model is called.
    pub fn knowledge(&self) -> ColonyKnowledge {
        ColonyKnowledge(self.clone())
    }

    /// The memory of tasks that have no persona.
    pub fn memory(&self) -> ColonyMemory {
        ColonyMemory { colony: self.clone(), persona: None }
    }

    /// The memory of a persona.
    pub fn memory_of(&self, persona: impl Into<Text>) -> ColonyMemory {
        ColonyMemory { colony: self.clone(), persona: Some(persona.into()) }
    }

    /// Erases a user's records in every memory, their blind spots and lessons, and their resumable tasks.
    /// Gives how many things that was.
    pub fn forget_user(&self, user: &str) -> impl Future<Output = Result<usize>> + use<> {
        let user = Text::from(user);
        self.change(move |core, _| core.forget_user(&user))
    }

    /// The personas, by name.
    pub async fn personas(&self) -> Result<Vec<Persona>> {
        self.read_latest(|core| core.personas().cloned().collect()).await
    }

    /// Adds a persona, or replaces the one of its name, which keeps its memory.
    pub fn set_persona(&self, persona: Persona) -> impl Future<Output = Result<()>> + use<> {
        self.change(|core, _| core.set_persona(persona))
    }

    /// Erases a persona and its memory. Gives whether there was one.
    pub fn remove_persona(&self, name: &str) -> impl Future<Output = Result<bool>> + use<> {
        let name = Text::from(name);
        self.change(move |core, _| core.remove_persona(&name))
    }
}

/// A colony's cards. Each method is that of [`Knowledge`], and a change is saved before it returns.
#[derive(Clone, Debug)]
pub struct ColonyKnowledge(Colony);

#[expect(missing_docs, reason = "each is the method of `Knowledge` that has its name")]
impl ColonyKnowledge {
    /// Reads the deck itself. Every task waits while `read` runs.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Knowledge) -> T + Send + 'static,
    ) -> Result<T> {
        self.0.read_latest(|core| read(core.knowledge())).await
    }

    /// Makes any change, such as a step of growth.
    pub async fn edit(&self, edit: DeckEdit) -> Result<Edited> {
        self.0.change(|core, _| core.edit_knowledge(edit)).await
    }

    pub async fn route(&self, question: impl Into<Question>) -> Result<Route> {
        let question = question.into();
        self.0.change(|core, _| core.route(question)).await
    }

    pub async fn explain(&self, question: impl Into<Question>) -> Result<Explanation> {
        let question = question.into();
        self.read(move |deck| deck.explain(&question)).await?
    }

    /// The text of the cards that bear on a question.
    pub async fn context(&self, question: impl Into<Question>) -> Result<Option<String>> {
        let question = question.into();
        self.read(move |deck| Ok(deck.context(&deck.peek(&question)?))).await?
    }

    pub async fn verify(&self, question: impl Into<Question>, answer: &str) -> Result<Anchoring> {
        let (question, answer) = (question.into(), answer.to_owned());
        self.read(move |deck| deck.verify(&question, &answer)).await?
    }

    /// Checks the deck, and runs the colony's functions on their cards' tests, one at a time.
    pub async fn check(&self) -> Result<DeckReport> {
        let mut results = Vec::new();
        for call in self.read(Knowledge::function_tests).await? {
            let result = work::run_function(&self.0.functions, call.clone()).await;
            results.push(FunctionResult::new(call, result));
        }
        self.read(move |deck| deck.check_given(&results)).await
    }

    pub async fn cards(&self) -> Result<Vec<Card>> {
        self.read(|deck| deck.cards().cloned().collect()).await
    }

    pub async fn card(&self, id: &str) -> Result<Option<Card>> {
        let id = id.to_owned();
        self.read(move |deck| deck.card(&id).cloned()).await
    }

    pub async fn blind_spots(&self) -> Result<Vec<BlindSpot>> {
        self.read(Knowledge::blind_spots).await
    }

    pub async fn trust(&self, subject: Subject, name: &str) -> Result<Trust> {
        let name = name.to_owned();
        self.read(move |deck| deck.trust(subject, &name)).await
    }

    pub async fn standings(&self) -> Result<Vec<Trust>> {
        self.read(Knowledge::standings).await
    }

    pub async fn add(&self, card: Card) -> Result<Option<Card>> {
        self.edit(DeckEdit::Add(card.into())).await.map(Edited::card)
    }

    pub async fn remove(&self, id: &str) -> Result<Option<Card>> {
        self.edit(DeckEdit::Remove(id.into())).await.map(Edited::card)
    }

    pub async fn set_cards(&self, cards: impl IntoIterator<Item = Card>) -> Result<()> {
        let edit = DeckEdit::SetCards(cards.into_iter().collect());
        self.edit(edit).await.map(drop)
    }

    pub async fn configure(&self, settings: DeckSettings) -> Result<()> {
        self.edit(DeckEdit::Configure(settings)).await.map(drop)
    }

    pub async fn feedback(&self, question: impl Into<Question>, verdict: Verdict) -> Result<()> {
        self.edit(DeckEdit::Feedback(question.into(), verdict)).await.map(drop)
    }

    pub async fn observe(&self, subject: Subject, name: &str, quality: f64) -> Result<()> {
        self.edit(DeckEdit::Observe(subject, name.into(), quality)).await.map(drop)
    }

    pub async fn calibrate(&self) -> Result<()> {
        self.edit(DeckEdit::Calibrate).await.map(drop)
    }

    pub async fn dismiss_blind_spot(&self, question: &str) -> Result<bool> {
        Ok(self.edit(DeckEdit::DismissBlindSpot(question.into())).await?.count() > 0)
    }

    pub async fn forget_user(&self, user: &str) -> Result<usize> {
        Ok(self.edit(DeckEdit::ForgetUser(user.into())).await?.count())
    }
}

/// A memory of a colony. Each method is that of [`Memory`], at the present time, and a change is saved
/// before it returns. What it forgets is erased wherever else the colony keeps it.
#[derive(Clone, Debug)]
pub struct ColonyMemory {
    colony: Colony,
    persona: Option<Text>,
}

fn owned(user: Option<&str>) -> Option<Text> {
    user.map(Text::from)
}

#[expect(missing_docs, reason = "each is the method of `Memory` that has its name")]
impl ColonyMemory {
    /// Reads the memory itself. Every task waits while `read` runs.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Memory) -> T + Send + 'static,
    ) -> Result<T> {
        let persona = self.persona.clone();
        self.colony.read_latest(move |core| core.memory(persona.as_deref()).map(read)).await?
    }

    async fn edit(&self, edit: MemoryEdit) -> Result<Edited> {
        let persona = self.persona.clone();
        self.colony.change(move |core, _| core.edit_memory(clock::now(), persona.as_deref(), edit)).await
    }

    pub async fn remember(&self, note: impl Into<Note>) -> Result<Text> {
        Ok(self.edit(MemoryEdit::Remember(note.into().into())).await?.id().unwrap_or_default())
    }

    pub async fn recall(&self, cue: impl Into<Cue>) -> Result<Vec<Recalled>> {
        let (cue, persona) = (cue.into(), self.persona.clone());
        self.colony.change(move |core, _| core.recall_memory(clock::now(), persona.as_deref(), &cue)).await
    }

    pub async fn get(&self, user: Option<&str>, id: &str) -> Result<Option<Record>> {
        let (user, id) = (owned(user), id.to_owned());
        self.read(move |memory| memory.get(user.as_deref(), &id).cloned()).await
    }

    pub async fn standing(&self, user: Option<&str>) -> Result<Vec<Record>> {
        let user = owned(user);
        self.read(move |memory| Ok(memory.standing(user.as_deref())?.into_iter().cloned().collect())).await?
    }

    pub async fn timeline(&self, user: Option<&str>, filter: Filter) -> Result<Vec<Record>> {
        let (user, now) = (owned(user), clock::now());
        self.read(move |memory| {
            Ok(memory.timeline(now, user.as_deref(), &filter)?.into_iter().cloned().collect())
        })
        .await?
    }

    pub async fn link(&self, user: Option<&str>, from: &str, relation: &str, to: &str) -> Result<()> {
        let [from, relation, to] = [from, relation, to].map(Text::from);
        self.edit(MemoryEdit::Link { user: owned(user), from, relation, to }).await.map(drop)
    }

    pub async fn set_layer(&self, user: Option<&str>, id: &str, layer: Layer) -> Result<()> {
        self.edit(MemoryEdit::SetLayer { user: owned(user), id: id.into(), layer }).await.map(drop)
    }

    pub async fn forget(&self, user: Option<&str>, id: &str) -> Result<bool> {
        Ok(self.edit(MemoryEdit::Forget { user: owned(user), id: id.into() }).await?.count() > 0)
    }

    pub async fn forget_episode(&self, user: Option<&str>, episode: &str) -> Result<usize> {
        Ok(self.edit(MemoryEdit::ForgetEpisode { user: owned(user), episode: episode.into() }).await?.count())
    }

    pub async fn forget_user(&self, user: Option<&str>) -> Result<usize> {
        Ok(self.edit(MemoryEdit::ForgetUser(owned(user))).await?.count())
    }

    pub async fn sweep(&self) -> Result<usize> {
        Ok(self.edit(MemoryEdit::Sweep).await?.count())
    }

    pub async fn configure(&self, settings: MemorySettings) -> Result<()> {
        self.edit(MemoryEdit::Configure(settings)).await.map(drop)
    }
}
