//! The default policy with no allocator.

use core::fmt;

use super::evidence::{Belief, Cell, Row};
use super::forecast::{Forecast, forecast};
use super::index::Explore;
use super::learner::{Learner, Observation, Tables};
use super::math::highest;
use crate::Rng;
use crate::competition::Goal;

/// Why a [`FixedRouter`] refused its input. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal(&'static str);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl core::error::Error for Refusal {}

/// A choice of a [`FixedRouter`]. It cannot be copied, so its feedback counts once.
#[derive(Debug, PartialEq, Eq)]
pub struct Pick {
    arm: usize,
    task_type: usize,
    tick: u64,
}

impl Pick {
    /// The chosen arm's position.
    pub fn arm(&self) -> usize {
        self.arm
    }
}

/// The default policy for a fixed number of arms and task types, both known by position. It needs no
/// allocator, and reads no text.
///
/// ```
/// use holobiont_core::competition::{FixedRouter, Goal};
///
/// let mut router = FixedRouter::<3, 2>::new(Goal::weighted(0.3), 0)?;
/// for _ in 0..100 {
///     let pick = router.choose(1)?;
///     let quality = [0.2, 0.9, 0.5][pick.arm()];
///     router.feedback(pick, quality, 0.002, None)?;
/// }
/// assert_eq!(router.choose(1)?.arm(), 1);
/// # Ok::<(), holobiont_core::competition::Refusal>(())
/// ```
#[derive(Clone, Debug)]
pub struct FixedRouter<const ARMS: usize, const TYPES: usize> {
    learner: Learner,
    arms: [Belief; ARMS],
    rows: [Row; TYPES],
    cells: [[Cell; ARMS]; TYPES],
    rng: Rng,
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal(otherwise)) }
}

impl<const ARMS: usize, const TYPES: usize> FixedRouter<ARMS, TYPES> {
    /// A router that knows nothing yet. `seed` breaks ties.
    pub fn new(goal: Goal, seed: u64) -> Result<Self, Refusal> {
        const { assert!(ARMS > 0 && TYPES > 0, "a router needs an arm and a task type") };
        goal.fault().map_or(Ok(()), |fault| Err(Refusal(fault)))?;
        let (mut learner, mut arms) = (Learner::new(goal), [Belief::default(); ARMS]);
        learner.refresh(&mut arms);
        let (rows, cells) = ([Row::default(); TYPES], [[Cell::default(); ARMS]; TYPES]);
        Ok(Self { learner, arms, rows, cells, rng: Rng::new(seed) })
    }

    /// Chooses an arm for a task of this type.
    pub fn choose(&mut self, task_type: usize) -> Result<Pick, Refusal> {
        require(task_type < TYPES, "the task type must be below `TYPES`")?;
        let (cells, mut forecasts) = (&self.cells[task_type], [Forecast::default(); ARMS]);
        forecast(&self.learner.priors, &self.arms, cells, &mut forecasts);
        self.learner.rank(&self.arms, (&self.rows[task_type], cells), &mut forecasts, Explore::All);
        let first = self.rng.below(ARMS);
        let arm = highest((first..ARMS).chain(0..first).map(|at| (at, forecasts[at].score))).unwrap_or(first);
        Ok(Pick { arm, task_type, tick: self.learner.decided(&mut self.arms, arm) })
    }

    /// Learns how a choice went, and tells whether that showed an arm to have changed.
    pub fn feedback(
        &mut self,
        pick: Pick,
        quality: f32,
        cost: f32,
        latency_ms: Option<f32>,
    ) -> Result<bool, Refusal> {
        let Pick { arm, task_type, tick } = pick;
        require(arm < ARMS && task_type < TYPES, "the pick is another router's")?;
        require((0.0..=1.0).contains(&quality), "`quality` must be a number from 0 to 1")?;
        require((0.0..=1e15).contains(&cost), "`cost` must be a number from 0 to 1e15")?;
        require(
            (0.0..=1e15).contains(&latency_ms.unwrap_or(0.0)),
            "`latency_ms` must be a number from 0 to 1e15",
        )?;
        let mut tables = Tables {
            arms: &mut self.arms,
            cells: self.cells.as_flattened_mut(),
            row: (&mut self.rows[task_type], task_type),
            forecasts: &mut [Forecast::default(); ARMS],
        };
        let (quality, cost) = (Some(quality), Some(cost));
        let seen = Observation { arm, tick, quality, cost, latency: latency_ms, ..Observation::default() };
        Ok(self.learner.learn(&mut tables, &seen).is_some())
    }
}
