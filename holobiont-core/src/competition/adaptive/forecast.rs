//! Gaussian message passing in one type's row.
//!
//! quality = arm + difficulty of the type + affinity of the arm for the type + noise. Each arm's belief
//! comes down as a prior (equation 4), and each cell's evidence goes up (equation 3).

use super::evidence::{Belief, Cell, Row};
use super::math::{TINY, square};
use super::priors::{DIFFICULTY_SD, Priors, Spread};

/// How many arms of usual cost a type's cost factor starts from.
const COST_FACTOR_WEIGHT: f32 = 0.3;
/// How many of a cell's own costs the cost that is expected of it counts as.
const COST_WEIGHT: f32 = 0.5;

/// What is expected of one arm on one task.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Forecast {
    pub quality: f32,
    /// The variance that an outcome on any type would reduce.
    pub shared: f32,
    /// The variance that only outcomes on tasks like this one reduce.
    pub local: f32,
    pub cost: f32,
    /// Quality less the price of cost and time.
    pub value: f32,
    /// What arms are ranked by.
    pub score: f32,
    /// The arm's mean and variance by the other types alone.
    pub prior: (f32, f32),
    /// The precision of the cell's mean, given the type's difficulty.
    precision: f32,
}

impl Forecast {
    /// With the variances as they are before the cell's outcomes.
    fn begin(priors: &Priors, arm: &Belief, cell: &Cell) -> Self {
        let prior = arm.without(cell.sent);
        let local = priors.affinity * arm.room;
        let mut forecast = Self { prior, local, shared: prior.1, ..Self::default() };
        if cell.trials > 0.0 {
            forecast.precision = cell.trials / (arm.noise + cell.trials * forecast.variance());
        }
        forecast
    }

    fn gap(&self, cell: &Cell) -> f32 {
        cell.quality - cell.seed - self.prior.0
    }

    pub fn variance(&self) -> f32 {
        self.shared + self.local
    }
}

/// A type's difficulty, as a precision and that times a quality.
fn difficulty(cells: &[Cell], forecasts: &[Forecast]) -> (f32, f32) {
    let add = |(precision, weighted): (f32, f32), (cell, forecast): (&Cell, &Forecast)| {
        (precision + forecast.precision, weighted + forecast.precision * forecast.gap(cell))
    };
    cells.iter().zip(forecasts).fold((1.0 / square(DIFFICULTY_SD), 0.0), add)
}

/// Fills `out` with each arm's quality and cost on the type of `cells`, and returns the type's difficulty.
pub(super) fn forecast(priors: &Priors, arms: &[Belief], cells: &[Cell], out: &mut [Forecast]) -> f32 {
    let (mut dearer, mut priced, mut most_trusted) = (COST_FACTOR_WEIGHT, COST_FACTOR_WEIGHT, 0.0_f32);
    for ((arm, cell), out) in arms.iter().zip(cells).zip(&mut *out) {
        *out = Forecast::begin(priors, arm, cell);
        most_trusted = most_trusted.max(out.precision * out.variance());
        if cell.cost.count > 0.0 && arm.cost.value > TINY {
            let weight = cell.cost.count / (cell.cost.count + 1.0);
            (dearer, priced) =
                (dearer + weight * (cell.cost.value / arm.cost.value).min(100.0), priced + weight);
        }
    }
    let (precision, weighted) = difficulty(cells, out);
    let (level_variance, cost_factor) = (1.0 / precision, dearer / priced);
    let level = weighted * level_variance;
    for ((arm, cell), out) in arms.iter().zip(cells).zip(out) {
        let spread = out.variance();
        let trust = out.precision * spread;
        out.quality = out.prior.0 + cell.seed + level + trust * (out.gap(cell) - level);
        // Most of a colony's cells are empty, and are spared the divisions.
        if cell.trials > 0.0 {
            out.local *= arm.noise / (arm.noise + cell.trials * out.local);
            out.shared = ((1.0 - trust) * spread - out.local).max(0.0);
        }
        // Doubt about the difficulty matters only as far as it moves one arm more than another.
        out.local += square(most_trusted - trust) * level_variance;
        out.cost = cost_factor * arm.expected_cost();
        if cell.cost.count > 0.0 {
            out.cost = (cell.cost.count * cell.cost.value + COST_WEIGHT * out.cost)
                / (cell.cost.count + COST_WEIGHT);
        }
    }
    level
}

/// Sends a row's evidence up to the arms, after the cell of `played` has changed under `forecasts`.
pub(super) fn send(
    priors: &mut Priors,
    arms: &mut [Belief],
    (row, cells): (&mut Row, &mut [Cell]),
    forecasts: &mut [Forecast],
    played: usize,
) {
    forecasts[played].precision = Forecast::begin(priors, &arms[played], &cells[played]).precision;
    let (precision, weighted) = difficulty(cells, forecasts);
    let mut terms = [0.0; 2];
    for ((arm, cell), forecast) in arms.iter_mut().zip(cells).zip(&*forecasts) {
        if cell.trials > 0.0 {
            // The difficulty by the other arms alone, so that no cell explains itself away.
            let doubt = 1.0 / (precision - forecast.precision);
            let level = (weighted - forecast.precision * forecast.gap(cell)) * doubt;
            let affinity = priors.affinity * arm.room;
            let variance = arm.noise / cell.trials + affinity + doubt;
            let message = [1.0 / variance, (cell.quality - cell.seed - level) / variance];
            arm.receive(&mut cell.sent, message);
            let term = Spread::term(forecast.gap(cell) - level, variance + forecast.prior.1, affinity);
            terms = [terms[0] + arm.room * term[0], terms[1] + square(arm.room) * term[1]];
        } else if cell.sent[0] > 0.0 {
            arm.receive(&mut cell.sent, [0.0; 2]);
        }
    }
    priors.affinity_sums.replace(&mut row.sent, terms);
    priors.fit_affinity();
}
