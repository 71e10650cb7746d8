//! A set of texts, and how well a question fits it.
//!
//! Nothing here depends on the rest of the deck: rarity weighs on the question's side alone. So a card
//! costs its own size to add or remove, and a score never depends on the order of past changes.

use alloc::vec::Vec;

use smallvec::SmallVec;

use super::lexicon::Feature;
use crate::knowledge::input::{dot, scale};

/// BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.75;
/// Embeddings are compared with this many nearest neighbours.
const NEIGHBOURS: usize = 3;

#[derive(Clone, Debug, Default)]
pub(super) struct Profile {
    /// Ordered by feature.
    uses: Vec<Use>,
    /// Where each equal range of features starts in `uses`. Hashes spread evenly, so a search is one step.
    starts: Vec<u32>,
    texts: Vec<Measures>,
    /// Unit vectors, each with its tag.
    vectors: Vec<(Tag, Vec<f32>)>,
    mass: f32,
    length: u64,
}

/// The fingerprint of a question that feedback taught. The owner's own texts have none.
pub(super) type Tag = Option<u64>;

#[derive(Clone, Copy, Debug)]
struct Use {
    feature: u64,
    text: u32,
    count: u32,
}

#[derive(Clone, Copy, Debug)]
struct Measures {
    tag: Tag,
    /// The reciprocal of its length as a vector.
    scale: f32,
    /// Its part in the squared length of the centroid.
    mass: f32,
    length: u64,
}

/// A feature of a question.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub feature: Feature,
    /// Its weight times its rarity, scaled so that the squares add up to 1.
    pub share: f32,
}

/// A question, ready to be scored.
#[derive(Debug)]
pub(super) struct Probe {
    /// Ordered by feature.
    pub terms: Vec<Term>,
    pub vector: Option<Vec<f32>>,
    pub mean_length: f32,
    /// Taught texts with this tag are passed over, to score a question as if it had never been taught.
    pub without: Tag,
}

/// Views of one match, each from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fit {
    /// The cosine with the nearest text.
    pub nearest: f32,
    /// The cosine with all the texts together.
    pub centroid: f32,
    /// The share of the question that is found, by BM25.
    pub coverage: f32,
    /// The cosine with the nearest embeddings.
    pub meaning: Option<f32>,
    /// Whether more than grammar matched.
    pub topical: bool,
}

impl Fit {
    pub fn score(&self) -> f32 {
        self.blend((self.nearest + self.centroid + self.coverage) / 3.0)
    }

    /// How near the nearest example is. Unlike the score, it suits a set of texts on many topics.
    pub fn closeness(&self) -> f32 {
        self.blend(self.nearest)
    }

    /// The part of the score that words make up. Embeddings make up the rest.
    pub fn wording_share(&self) -> f32 {
        if self.meaning.is_some() { 0.5 } else { 1.0 }
    }

    fn blend(&self, wording: f32) -> f32 {
        let share = self.wording_share();
        (share * wording + (1.0 - share) * self.meaning.unwrap_or(0.0)).min(1.0)
    }
}

pub(super) fn unit(embedding: &[f32]) -> Vec<f32> {
    let scale = scale(embedding);
    embedding.iter().map(|number| number * scale).collect()
}

fn range_of(feature: u64, ranges: usize) -> usize {
    (((feature >> 32) * ranges as u64) >> 32) as usize
}

impl Profile {
    /// Adds a text that counts `times` over. [`Self::settle`] must follow.
    pub fn add(&mut self, features: &[Feature], times: u32, tag: Tag) {
        let text = self.texts.len() as u32;
        let (mut square, mut mass, mut length) = (0.0, 0.0, 0);
        for feature in features {
            let count = feature.count * times;
            self.uses.push(Use { feature: feature.hash, text, count });
            square += feature.weight * feature.weight;
            mass += feature.weight * feature.weight * count as f32;
            length += u64::from(count);
        }
        self.texts.push(Measures { tag, scale: 1.0 / libm::sqrtf(square).max(0.1), mass, length });
        self.mass += mass;
        self.length += length;
    }

    pub fn add_vector(&mut self, embedding: &[f32], tag: Tag) {
        self.vectors.push((tag, unit(embedding)));
    }

    pub fn settle(&mut self) {
        self.uses.sort_by_key(|used| used.feature);
        self.uses.shrink_to_fit();
        let ranges = self.uses.len();
        self.starts = Vec::with_capacity(ranges);
        for (at, used) in (0..).zip(&self.uses) {
            self.starts.resize(range_of(used.feature, ranges) + 1, at);
        }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// The reciprocal of the centroid's length.
    pub fn scale(&self) -> f32 {
        1.0 / libm::sqrtf(self.mass).max(0.1)
    }

    /// Each feature, with how often it occurs.
    pub fn counts(&self) -> impl Iterator<Item = (u64, u32)> {
        let runs = self.uses.chunk_by(|one, next| one.feature == next.feature);
        runs.map(|run| (run[0].feature, run.iter().map(|used| used.count).sum()))
    }

    pub fn count(&self, feature: u64, without: Tag) -> u32 {
        let kept = |used: &&Use| without.is_none() || self.texts[used.text as usize].tag != without;
        self.uses_of(feature).filter(kept).map(|used| used.count).sum()
    }

    fn uses_of(&self, feature: u64) -> impl Iterator<Item = &Use> {
        let start = self.starts.get(range_of(feature, self.uses.len()));
        let from_range = start.map_or(&[][..], |&start| &self.uses[start as usize..]).iter();
        from_range
            .skip_while(move |used| used.feature < feature)
            .take_while(move |used| used.feature == feature)
    }

    pub fn fit(&self, probe: &Probe) -> Fit {
        let mut fit = Fit { meaning: self.meaning(probe), ..Fit::default() };
        if self.uses.is_empty() {
            return fit;
        }
        let hidden = probe.without.and_then(|tag| self.texts.iter().position(|text| text.tag == Some(tag)));
        let (mass, length) = match hidden.map(|at| self.texts[at]) {
            Some(text) => (self.mass - text.mass, self.length - text.length),
            None => (self.mass, self.length),
        };
        let damping = SATURATION * (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * length as f32 / probe.mean_length);
        let mut products = SmallVec::<[f32; 32]>::from_elem(0.0, self.texts.len());
        for term in &probe.terms {
            let (product, mut count) = (term.share * term.feature.weight, 0);
            for used in self.uses_of(term.feature.hash).filter(|used| Some(used.text as usize) != hidden) {
                products[used.text as usize] += product;
                count += used.count;
            }
            if count > 0 {
                let count = count as f32;
                fit.centroid += product * libm::sqrtf(count);
                fit.coverage += term.share * term.share * count / (count + damping);
                fit.topical |= term.feature.topical;
            }
        }
        fit.centroid /= libm::sqrtf(mass.max(0.01));
        fit.nearest =
            products.iter().zip(&self.texts).map(|(sum, text)| sum * text.scale).fold(0.0, f32::max);
        fit
    }

    pub fn meaning(&self, probe: &Probe) -> Option<f32> {
        let question = probe.vector.as_ref()?;
        let (mut best, mut seen) = ([0.0f32; NEIGHBOURS], 0);
        for (_, vector) in self.vectors.iter().filter(|(tag, _)| tag.is_none() || *tag != probe.without) {
            let mut cosine = dot(question, vector);
            for kept in &mut best {
                (*kept, cosine) = (kept.max(cosine), kept.min(cosine));
            }
            seen += 1;
        }
        (seen > 0).then(|| best.iter().sum::<f32>() / seen.min(NEIGHBOURS) as f32)
    }
}
