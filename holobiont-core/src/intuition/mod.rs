//! Recognises what kind of text it is given, and learns from a teacher until it rarely needs one.
//!
//! | part | job |
//! |---|---|
//! | `cue`, `lessons` | text to input neurons; the stored lessons, each a memory neuron |
//! | `network`, `synapses`, `odds` | the direct path to the labels, in three layers, and its contrastive rule |
//! | `recall`, `settle` | k-winners-take-all over the memory neurons, its signals and the timing rule |
//! | `gate` | when a guess is sure |
//! | `thought`, `teacher` | asking the teacher, without I/O |
//! | `upkeep`, `checkpoint` | consolidating, erasing, the memory cap; saving |
//! | `emergent` | types for texts that nobody labels |

mod checkpoint;
mod cue;
mod emergent;
mod gate;
mod lessons;
mod network;
mod odds;
mod recall;
mod settings;
mod settle;
mod status;
mod synapses;
mod table;
mod teacher;
mod thought;
mod upkeep;

use serde::{Deserialize, Serialize};

pub(crate) use emergent::Shape;
pub use recall::{Signals, Similar};
pub use settings::Settings;
pub use settle::Settler;
pub use status::{Count, LayerStatus, Status, Tally};
pub use teacher::{Answer, Question};
pub use thought::{Contemplation, Experience, Reflection, Thought, Verdict};
pub use upkeep::Forget;

use crate::error::{Result, ensure};
use crate::{Rng, Text, limits};
use cue::Cue;
use emergent::Types;
use gate::{Gate, Test};
use lessons::{Layer, Lesson, Source};
use network::Network;

/// A text to label. A `&str` converts into one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// Of a long text, the first and the last KiB are read.
    pub text: &'a str,
    /// The host's embedding of the text, always from the same model.
    pub embedding: Option<&'a [f32]>,
    /// Background for the teacher. It is neither learned nor stored.
    pub context: Option<&'a str>,
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Query<'a> {
    fn from(text: &'a T) -> Self {
        Self { text: text.as_ref(), ..Self::default() }
    }
}

/// What the network thinks, without asking anyone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Guess {
    /// None if nothing that it has learned bears on the text.
    pub label: Option<Text>,
    /// The estimated probability that the label is right.
    pub confidence: f64,
    /// Whether guesses like this one have proved right often enough for [`Settings::precision`].
    pub sure: bool,
}

/// A classifier that learns one text at a time and knows when to ask.
///
/// ```
/// # use holobiont_core::intuition::Intuition;
/// let mut net = Intuition::default();
/// net.teach("card was declined", "payments")?;
/// net.teach("where is my parcel", "delivery")?;
/// assert_eq!(net.guess("my card bounced")?.label.as_deref(), Some("payments"));
/// # Ok::<(), holobiont_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Intuition {
    settings: Settings,
    network: Network,
    /// By [`Layer`]: the gate as it stood when that layer was last written. The fast one is in use.
    gates: [Gate; 3],
    types: Types,
    tally: Tally,
    /// Whether the weights were shaped by lessons that the memory cap has since dropped.
    has_dropped: bool,
}

impl Default for Intuition {
    fn default() -> Self {
        Self::empty(Settings::default())
    }
}

impl Intuition {
    /// A network that knows nothing yet.
    pub fn new(settings: Settings) -> Result<Self> {
        settings.validate()?;
        Ok(Self::empty(settings))
    }

    fn empty(settings: Settings) -> Self {
        let network = Network::new(Rng::new(settings.seed));
        let (gates, types, tally) = Default::default();
        Self { settings, network, gates, types, tally, has_dropped: false }
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes the settings and keeps what was learned, as far as the new caps allow.
    pub fn configure(&mut self, settings: Settings) -> Result<()> {
        settings.validate()?;
        if settings.precision != self.settings.precision {
            self.gates.iter_mut().for_each(|gate| gate.calibrate(settings.precision));
        }
        self.types.limit(settings.max_types);
        self.settings = settings;
        self.fit_memory();
        Ok(())
    }

    /// The network's own answer. It changes nothing.
    pub fn guess<'a>(&self, query: impl Into<Query<'a>>) -> Result<Guess> {
        Ok(self.judge(&self.cue(query.into())?).0)
    }

    /// Learns the user's label for a text. It replaces any earlier one, and no teacher overrules it.
    pub fn teach<'a>(&mut self, query: impl Into<Query<'a>>, label: &str) -> Result<()> {
        let cue = self.cue(query.into())?;
        let label = self.check_label(label)?;
        if let (guess, Some(evidence)) = self.judge(&cue) {
            let test = self.test(guess.label.as_deref(), Some(label));
            self.note(evidence, Some(test));
        }
        self.learn(cue, label, Source::User);
        Ok(())
    }

    fn cue<'a>(&self, query: Query<'a>) -> Result<Cue<'a>> {
        let cue = Cue::new(query.text, query.embedding)?;
        self.check_embedding(&cue.embedding)?;
        Ok(cue)
    }

    fn check_embedding(&self, embedding: &[i8]) -> Result<()> {
        let (given, taught) = (embedding.len(), self.network.lessons.embedding_sum.0.len());
        let fits = given == taught || given == 0 || taught == 0;
        ensure!(
            fits,
            InvalidValue,
            "the embedding has {given} numbers, but those of the lessons have {taught}"
        );
        Ok(())
    }

    fn check_label<'a>(&self, label: &'a str) -> Result<&'a str> {
        let (label, most) = (settings::check_label(label)?, limits::LABELS);
        let has_room = self.network.labels.len() < most || self.network.label(label).is_some();
        ensure!(has_room, LimitExceeded, "there are {most} labels already, so {label:?} cannot be added");
        Ok(label)
    }

    fn gate(&self) -> &Gate {
        &self.gates[Layer::Fast as usize]
    }

    /// The guess, and its evidence if it is a fair test of the network: a text that was taught is none.
    fn judge(&self, cue: &Cue) -> (Guess, Option<f32>) {
        let name = |label: u16| Some(self.network.labels[usize::from(label)].clone());
        let taught = self.network.lessons.on(cue.identity).map(|at| &self.network.lessons.all[at]);
        if let Some(lesson) = taught.filter(|lesson| lesson.source == Source::User) {
            return (Guess { label: name(lesson.label), confidence: 1.0, sure: true }, None);
        }
        let Some(opinion) = self.network.opinion(cue) else { return (Guess::default(), None) };
        let (label, confidence) = (name(opinion.label), self.gate().confidence(opinion.evidence));
        match taught {
            // Asking again would only repeat the teacher, unless the other lessons speak against it.
            Some(lesson) => (Guess { label, confidence, sure: lesson.label == opinion.label }, None),
            None => {
                let sure = self.gate().is_sure(opinion.evidence);
                (Guess { label, confidence, sure }, Some(opinion.evidence))
            }
        }
    }

    fn test(&self, guess: Option<&str>, label: Option<&str>) -> Test {
        match label {
            Some(_) if guess == label => Test::Agreed,
            Some(label) if self.network.label(label).is_some() => Test::Disagreed,
            _ => Test::Foreign,
        }
    }

    fn note(&mut self, evidence: f32, test: Option<Test>) {
        self.gates[Layer::Fast as usize].note(evidence, test, self.settings.precision);
    }

    fn learn(&mut self, cue: Cue, label: &str, source: Source) {
        let network = &mut self.network;
        let earlier = network.lessons.on(cue.identity);
        if earlier.is_some_and(|at| network.lessons.all[at].source > source) {
            return;
        }
        let label = network.admit_label(label);
        match earlier.map(|at| (at, &mut network.lessons.all[at])) {
            Some((at, lesson))
                if lesson.embedding.len() >= cue.embedding.len()
                    && (lesson.layer == Layer::Fast || (lesson.label, lesson.source) == (label, source)) =>
            {
                let old = core::mem::replace(&mut lesson.label, label);
                lesson.source = source;
                network.study(at);
                if old != label {
                    self.retire_if_unused(old);
                }
            }
            // A lesson in a deeper layer stays, so that it counts again if the fast layer is discarded.
            _ => {
                let lesson = Lesson::new((*cue.text).into(), cue.identity, label, source);
                network.store(Lesson { embedding: cue.embedding, ..lesson }, &cue.keys);
            }
        }
        self.fit_memory();
    }
}
