//! The app scale: clusters of similar tasks, each with its own correction to the type's forecast.
//!
//! The corrections stay at exactly zero until arms are shown to differ between clusters by more than
//! chance, so a text or an embedding that tells nothing costs nothing.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::evidence::{Belief, Mean};
use super::forecast::Forecast;
use super::math::{highest, sqrt, square};
use super::priors::Spread;
use crate::competition::Sketch;

const WIDTH: usize = 64;
const MOST_CLUSTERS: usize = 16;
/// Clusters form once the mean of all tasks rests on this many.
const WARM_UP: f32 = 12.0;
/// A task less like every cluster than this starts its own, while there is room.
const NOVEL: f32 = 0.5;
/// How many standard errors the evidence of a difference is reduced by.
const SCEPTICISM: f64 = 2.5;
const DIFFICULTY_SD: f32 = 0.08;

pub(super) type Vector = [f32; WIDTH];

/// Adds in eight lanes, so that it vectorises and yet gives the same bits everywhere.
fn dot(a: &Vector, b: &Vector) -> f32 {
    let mut lanes = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        lanes = core::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    let [a, b, c, d] = core::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    (a + c) + (b + d)
}

fn inverse_length(vector: &Vector) -> f32 {
    1.0 / sqrt(dot(vector, vector) + 1e-9)
}

pub(super) fn cosine(a: &Vector, b: &Vector) -> f32 {
    dot(a, b) * inverse_length(a) * inverse_length(b)
}

/// A running mean of vectors.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Point {
    count: f32,
    mean: Vec<f32>,
}

impl Point {
    pub fn add(&mut self, vector: &Vector) {
        self.count = (self.count + 1.0).min(1000.0);
        self.mean.resize(WIDTH, 0.0);
        let rate = 1.0 / self.count;
        // The small term keeps an unused coordinate out of the slow subnormal range.
        self.mean.iter_mut().zip(vector).for_each(|(mean, value)| *mean += rate * (value - *mean) + 1e-15);
    }

    pub fn get(&self) -> Option<&Vector> {
        self.mean.first_chunk()
    }

    pub fn fits(&self) -> bool {
        self.count >= 0.0 && [0, WIDTH].contains(&self.mean.len())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Cluster {
    centre: Point,
    inverse_length: f32,
    /// Each arm's mean quality here, less what its tasks' types explain.
    arms: Vec<Mean>,
    sent: [f32; 2],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Neighbourhoods {
    all: Point,
    clusters: Vec<Cluster>,
    /// Each arm's mean quality in all clusters.
    overall: Vec<Mean>,
    sums: Spread,
    /// The variance of an arm's quality between clusters, their difficulty aside.
    spread: f32,
}

impl Neighbourhoods {
    /// A task's direction from the mean of all tasks, once that is known.
    pub fn locate(&self, sketch: &Sketch) -> Option<Vector> {
        let mean = self.all.get().filter(|_| self.all.count >= WARM_UP && !sketch.is_empty())?;
        let direction = sketch.direction();
        Some(core::array::from_fn(|at| direction[at] - mean[at]))
    }

    pub fn saw(&mut self, sketch: &Sketch) {
        if !sketch.is_empty() {
            self.all.add(&sketch.direction());
        }
    }

    /// Whether clusters have been shown to matter.
    pub fn matter(&self) -> bool {
        self.spread > 0.0
    }

    pub fn len(&self) -> usize {
        self.clusters.len()
    }

    pub fn nearest(&self, place: &Vector) -> Option<usize> {
        let along = |(at, cluster): (usize, &Cluster)| {
            Some((at, dot(place, cluster.centre.get()?) * cluster.inverse_length))
        };
        highest(self.clusters.iter().enumerate().filter_map(along))
    }

    /// Moves the nearest cluster towards a task, or starts one, and returns its position.
    pub fn join(&mut self, place: &Vector) -> usize {
        let near =
            |at: &usize| self.clusters[*at].centre.get().is_some_and(|centre| cosine(place, centre) >= NOVEL);
        let at =
            self.nearest(place).filter(|at| self.len() >= MOST_CLUSTERS || near(at)).unwrap_or(self.len());
        if at == self.len() {
            self.clusters.push(Cluster {
                arms: alloc::vec![Mean::default(); self.overall.len()],
                ..Cluster::default()
            });
        }
        let cluster = &mut self.clusters[at];
        cluster.centre.add(place);
        cluster.inverse_length = cluster.centre.get().map_or(0.0, inverse_length);
        at
    }

    /// For each arm, how far it is from its overall mean in a cluster, and the precision of that.
    fn gaps<'a>(&'a self, at: usize, arms: &'a [Belief]) -> impl Iterator<Item = (f32, f32)> + 'a {
        self.clusters[at].arms.iter().zip(&self.overall).zip(arms).map(|((here, overall), arm)| {
            (here.value - overall.value, here.count / (arm.noise + here.count * self.spread))
        })
    }

    /// A cluster's difficulty, as a precision and that times a quality.
    fn difficulty(&self, at: usize, arms: &[Belief]) -> (f32, f32) {
        let add =
            |(sum, weighted), (gap, precision): (f32, f32)| (sum + precision, weighted + precision * gap);
        self.gaps(at, arms).fold((1.0 / square(DIFFICULTY_SD), 0.0), add)
    }

    /// For each arm, what a cluster adds to its quality, and the variance of that.
    pub fn corrections<'a>(&'a self, at: usize, arms: &'a [Belief]) -> impl Iterator<Item = (f32, f32)> + 'a {
        let (precision, weighted) = self.difficulty(at, arms);
        let level = if self.matter() { weighted / precision } else { 0.0 };
        self.gaps(at, arms).map(move |(gap, precision)| {
            let trust = precision * self.spread;
            (level + trust * (gap - level), (1.0 - trust) * self.spread)
        })
    }

    pub fn correct(&self, at: usize, arms: &[Belief], forecasts: &mut [Forecast]) {
        for (forecast, (shift, variance)) in forecasts.iter_mut().zip(self.corrections(at, arms)) {
            (forecast.quality, forecast.local) = (forecast.quality + shift, forecast.local + variance);
        }
    }

    /// Learns that `played` got `quality` in a cluster, where its type had suggested `expected`.
    pub fn learn(&mut self, at: usize, arms: &[Belief], played: usize, quality: f32, expected: f32) {
        let overall = &mut self.overall[played];
        let by_type = (expected - overall.value) * overall.count / (overall.count + 10.0);
        overall.add(quality);
        self.clusters[at].arms[played].add(quality - by_type);

        let (sum, weighted) = self.difficulty(at, arms);
        let mut terms = [0.0; 2];
        for (gap, precision) in self.gaps(at, arms).filter(|&(_, precision)| precision > 0.0) {
            let doubt = 1.0 / (sum - precision);
            let level = (weighted - precision * gap) * doubt;
            let term = Spread::term(gap - level, 1.0 / precision + doubt, self.spread);
            terms = [terms[0] + term[0], terms[1] + term[1]];
        }
        self.sums.replace(&mut self.clusters[at].sent, terms);
        let weight = self.sums.weight.max(1.0);
        let shown = (self.sums.excess - SCEPTICISM * libm::sqrt(2.0 * weight)) / weight;
        let spread = self.spread + 0.2 * ((shown as f32).clamp(0.0, 0.1) - self.spread);
        self.spread = if spread > 1e-5 { spread } else { 0.0 };
    }

    /// Corrects a quality that `played` got in a cluster by `difference`.
    pub fn amend(&mut self, at: usize, played: usize, difference: f32) {
        for mean in [&mut self.overall[played], &mut self.clusters[at].arms[played]] {
            mean.value = (mean.value + difference / mean.count.max(1.0)).clamp(-1.0, 2.0);
        }
    }

    /// Every list that has an entry for each arm.
    pub fn columns(&mut self) -> impl Iterator<Item = &mut Vec<Mean>> {
        self.clusters.iter_mut().map(|cluster| &mut cluster.arms).chain([&mut self.overall])
    }

    pub fn fits(&self, arms: usize) -> bool {
        let fits = |cluster: &Cluster| cluster.arms.len() == arms && cluster.centre.fits();
        self.overall.len() == arms && self.all.fits() && self.clusters.iter().all(fits)
    }
}
