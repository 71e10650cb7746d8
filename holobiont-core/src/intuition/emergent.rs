//! Types for texts that nobody labels.
//!
//! A text joins the closest cluster, or starts one if none is close. A cluster becomes a type only once
//! it has drawn several texts, so that one-off texts never split the evidence that a router gathers.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::checkpoint::packed;
use super::cue::{Cue, round};
use super::{Count, Intuition, Query};
use crate::Text;
use crate::error::Result;
use crate::text::{self, Class};

const WIDTH: usize = 512;
/// How much of a text is read: half from its start and half from its end.
const READ_BYTES: usize = 512;
/// The cosine at which a text belongs to a cluster.
const CLOSE: f32 = 0.4;
/// The cosine at which two clusters are one.
const SAME: f32 = 0.8;
/// The texts that make a cluster a type.
const QUORUM: u64 = 3;
/// The most clusters that wait to become types.
const CANDIDATES: usize = 64;
/// The number of recent texts that a centre follows.
const INERTIA: u64 = 32;
/// A type that has drawn none of this many texts gives its place to a new one.
const STALE: u64 = 2000;
/// The length of a stored direction.
const LENGTH: f32 = 16384.0;

/// A text, reduced to 512 sums of hashed words, or of the numbers of its embedding. It can stand in a
/// journal where the text may not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Shape(#[serde(with = "packed")] Vec<i8>);

impl Shape {
    /// The shape of the query's text, or of its embedding if it has no text.
    pub fn of<'a>(query: impl Into<Query<'a>>) -> Result<Self> {
        let Query { text, embedding, .. } = query.into();
        let mut sums = [0i32; WIDTH];
        let mut add = |hash: u64, value: i32| {
            sums[(hash % WIDTH as u64) as usize] += if hash >> 63 == 0 { value } else { -value }
        };
        let mut hashes = Vec::new();
        for end in text::ends(text, READ_BYTES) {
            let (folded, mut previous) = (text::fold(end), 0);
            for token in text::tokens(&folded) {
                // Which number it is says nothing of the kind of task.
                let hash = text::hash(if token.class == Class::Number { "0" } else { token.text });
                hashes.extend([hash, text::join(previous, hash)]);
                previous = hash;
            }
        }
        hashes.sort_unstable();
        for repeats in hashes.chunk_by(|a, b| a == b) {
            add(repeats[0], 1 + repeats.len().ilog2() as i32 / 2);
        }
        if hashes.is_empty() {
            (0..)
                .zip(Cue::new("", embedding)?.embedding)
                .for_each(|(at, value)| add(text::join(1, at), value.into()));
        }
        let largest = sums.iter().fold(127, |largest, sum| sum.abs().max(largest));
        Ok(Self(sums.iter().map(|sum| (sum * 127 / largest) as i8).collect()))
    }

    fn direction(&self) -> Option<Vec<i16>> {
        let is_something = self.0.len() == WIDTH && self.0.iter().any(|&sum| sum != 0);
        is_something.then(|| normalise(self.0.iter().map(|&sum| sum.into())))
    }
}

fn normalise(values: impl Iterator<Item = f32> + Clone) -> Vec<i16> {
    let scale = LENGTH / libm::sqrtf(values.clone().map(|value| value * value).sum::<f32>().max(1e-9));
    values.map(|value| round(scale * value)).collect()
}

fn cosine(a: &[i16], b: &[i16]) -> f32 {
    let dot = a.iter().zip(b).fold(0i32, |dot, (&a, &b)| dot.wrapping_add(i32::from(a) * i32::from(b)));
    dot as f32 / (LENGTH * LENGTH)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Cluster {
    /// None until it is a type.
    name: Option<Text>,
    #[serde(with = "packed")]
    centre: Vec<i16>,
    count: u64,
    last_seen: u64,
}

impl Cluster {
    fn draw(&mut self, direction: &[i16], count: u64) {
        let (own, other) = (self.count.min(INERTIA) as f32, count.min(INERTIA) as f32);
        let moved =
            self.centre.iter().zip(direction).map(|(&a, &b)| own * f32::from(a) + other * f32::from(b));
        self.centre = normalise(moved);
        self.count = self.count.saturating_add(count);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Types {
    clusters: Vec<Cluster>,
    /// The texts seen.
    clock: u64,
    /// The types ever named. A name is never used twice.
    named: u64,
}

impl Types {
    pub fn bytes(&self) -> usize {
        self.clusters.len() * (2 * WIDTH + 128)
    }

    pub fn counts(&self) -> Vec<Count> {
        self.clusters
            .iter()
            .filter_map(|it| Some(Count { name: it.name.clone()?, count: it.count }))
            .collect()
    }

    pub fn is_sound(&self, most: u32) -> bool {
        self.those(true).count() <= most as usize
            && self.those(false).count() <= CANDIDATES
            && self.clusters.iter().all(|cluster| cluster.centre.len() == WIDTH)
    }

    pub fn limit(&mut self, most: u32) {
        while self.those(true).count() > most as usize {
            self.drop_stalest(true);
        }
    }

    pub fn clear(&mut self) {
        self.clusters = Vec::new();
    }

    /// The types, or else the candidates.
    fn those(&self, named: bool) -> impl Iterator<Item = (usize, &Cluster)> {
        self.clusters.iter().enumerate().filter(move |(_, cluster)| cluster.name.is_some() == named)
    }

    fn drop_stalest(&mut self, named: bool) {
        if let Some((at, _)) = self.those(named).min_by_key(|(_, cluster)| cluster.last_seen) {
            self.clusters.remove(at);
        }
    }

    fn closest<'a>(
        among: impl Iterator<Item = (usize, &'a Cluster)>,
        to: &[i16],
        least: f32,
    ) -> Option<usize> {
        let cosines = among.map(|(at, cluster)| (at, cosine(&cluster.centre, to)));
        cosines
            .filter(|&(_, cosine)| cosine >= least)
            .reduce(|a, b| if b.1 > a.1 { b } else { a })
            .map(|it| it.0)
    }

    fn observe(&mut self, direction: Vec<i16>, most: u32) {
        self.clock = self.clock.saturating_add(1);
        let Some(mut at) = Self::closest(self.clusters.iter().enumerate(), &direction, CLOSE) else {
            if self.those(false).count() == CANDIDATES {
                self.drop_stalest(false);
            }
            return self.clusters.push(Cluster {
                name: None,
                centre: direction,
                count: 1,
                last_seen: self.clock,
            });
        };
        self.clusters[at].draw(&direction, 1);

        let others = self.clusters.iter().enumerate().filter(|&(other, _)| other != at);
        if let Some(twin) = Self::closest(others, &self.clusters[at].centre, SAME) {
            let rank = |at: usize| (self.clusters[at].name.is_some(), self.clusters[at].count);
            let (larger, smaller) = if rank(twin) > rank(at) { (twin, at) } else { (at, twin) };
            let merged = self.clusters.remove(smaller);
            at = larger - usize::from(larger > smaller);
            self.clusters[at].draw(&merged.centre, merged.count);
        }
        self.clusters[at].last_seen = self.clock;

        let has_room = self.those(true).count() < most as usize
            || self.those(true).any(|(_, cluster)| self.clock.saturating_sub(cluster.last_seen) > STALE);
        if self.clusters[at].name.is_none() && self.clusters[at].count >= QUORUM && has_room {
            self.named = self.named.saturating_add(1);
            self.clusters[at].name = Some(alloc::format!("type-{}", self.named).into());
            self.limit(most);
        }
    }
}

impl Intuition {
    /// The type of an unlabelled text, such as `type-3`, after learning from it. None while few texts
    /// have been like it. Types are apart from labels: no text is stored, and no guess changes.
    pub fn group<'a>(&mut self, query: impl Into<Query<'a>>) -> Result<Option<Text>> {
        let shape = Shape::of(query)?;
        self.observe(&shape);
        Ok(self.type_of(&shape))
    }

    /// The half of [`group`](Self::group) that changes nothing.
    pub(crate) fn type_of(&self, shape: &Shape) -> Option<Text> {
        let at = Types::closest(self.types.those(true), &shape.direction()?, CLOSE)?;
        self.types.clusters[at].name.clone()
    }

    /// The half of [`group`](Self::group) that learns.
    pub(crate) fn observe(&mut self, shape: &Shape) {
        if let Some(direction) = shape.direction().filter(|_| self.settings.max_types > 0) {
            self.types.observe(direction, self.settings.max_types);
            self.fit_memory();
        }
    }
}
