//! Saving and loading. Lessons are saved as their text, and all that follows from them is rebuilt.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::emergent::Types;
use super::gate::Gate;
use super::lessons::Lesson;
use super::network::{Network, Weights};
use super::upkeep::MAX_LESSONS;
use super::{Intuition, Settings, Tally, cue};
use crate::error::{Result, ensure};
use crate::state::frame::{self, Content};
use crate::{Rng, Text, limits};

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    settings: Cow<'a, Settings>,
    rng: Rng,
    tally: Tally,
    has_dropped: bool,
    labels: Cow<'a, [Text]>,
    lessons: Cow<'a, [Lesson]>,
    /// The key of each input, in case a later version of Unicode reads a lesson differently.
    #[serde(with = "packed")]
    keys: Vec<u32>,
    #[serde(with = "packed")]
    layers: Cow<'a, [Weights; 3]>,
    #[serde(with = "packed")]
    gates: Cow<'a, [Gate; 3]>,
    types: Cow<'a, Types>,
}

impl Intuition {
    /// A checkpoint of everything, the text of the stored lessons included.
    pub fn save(&self) -> Vec<u8> {
        frame::seal(Content::Intuition, self)
    }

    /// Restores a checkpoint. It answers and goes on learning exactly as the saved network would have.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        frame::open::<Saved>(Content::Intuition, bytes)?.restore()
    }
}

impl Saved<'_> {
    fn restore(self) -> Result<Intuition> {
        let sound = |holds: bool, part: &str| {
            ensure!(holds, DamagedState, "the saved state is damaged: its {part} are not valid");
            Ok(())
        };
        sound(self.settings.validate().is_ok(), "settings")?;
        sound(self.gates.iter().all(Gate::is_sound), "gates")?;
        sound(self.types.is_sound(self.settings.max_types), "types")?;
        sound(self.labels.len() <= limits::LABELS, "labels")?;
        sound(
            self.lessons.len() <= MAX_LESSONS && self.lessons.is_sorted_by_key(|lesson| lesson.layer),
            "lessons",
        )?;

        let network = Network { labels: self.labels.into_owned(), ..Network::new(self.rng) };
        let mut net = Intuition {
            settings: self.settings.into_owned(),
            network,
            gates: self.gates.into_owned(),
            types: self.types.into_owned(),
            tally: self.tally,
            has_dropped: self.has_dropped,
        };
        for lesson in self.lessons.into_owned() {
            let fits = usize::from(lesson.label) < net.network.labels.len()
                && lesson.text.len() <= cue::TEXT_BYTES
                && lesson.embedding.len() <= limits::EMBEDDING
                && net.check_embedding(&lesson.embedding).is_ok()
                && net.network.lessons.bytes() / 2 <= net.settings.memory_bytes();
            sound(fits, "lessons")?;
            let (keys, _) = cue::encode(&lesson.text);
            net.network.lessons.push(lesson, &keys);
        }

        let Network { labels, lessons, layers, .. } = &mut net.network;
        *layers = self.layers.into_owned();
        let renumbered = !self.keys.iter().eq(lessons.inputs.iter().map(|input| &input.key));
        for Weights { text, embedding, lateral } in layers {
            let fits = text.admit(self.keys.len(), labels.len())
                && embedding.admit(lessons.embedding_sum.0.len(), labels.len())
                && lateral.admit(lessons.all.len(), lessons.all.len());
            sound(fits, "weights")?;
            if renumbered {
                text.move_sources(|input| lessons.input(self.keys[input]));
            }
        }
        Ok(net)
    }
}

impl Serialize for Intuition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Network { labels, lessons, layers, rng } = &self.network;
        let saved = Saved {
            settings: Cow::Borrowed(&self.settings),
            rng: rng.clone(),
            tally: self.tally,
            has_dropped: self.has_dropped,
            labels: labels.into(),
            lessons: (&lessons.all).into(),
            keys: lessons.inputs.iter().map(|input| input.key).collect(),
            layers: Cow::Borrowed(layers),
            gates: Cow::Borrowed(&self.gates),
            types: Cow::Borrowed(&self.types),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Intuition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Saved::deserialize(deserializer)?.restore().map_err(de::Error::custom)
    }
}

/// Writes a table of numbers as postcard in base64, a fraction of its size as JSON.
pub(super) mod packed {
    use alloc::string::String;

    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    pub fn serialize<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes = postcard::to_allocvec(value).map_err(ser::Error::custom)?;
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, T: de::DeserializeOwned, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(de::Error::custom)?;
        postcard::from_bytes(&bytes).map_err(de::Error::custom)
    }
}
