//! The default policy with growing storage.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::evidence::{Belief, Cell, Mean, Row};
use super::forecast::{Forecast, forecast};
use super::index::Explore;
use super::learner::{Change, Learner, Observation, Tables};
use super::math::{highest, sqrt};
use super::neighbourhoods::Neighbourhoods;
use super::swarms::{Field, Standing, Swarms};
use super::types::{Donor, Types};
use super::{Estimate, Mechanisms, kin};
use crate::competition::policy::{Contest, Policy};
use crate::competition::{Arm, Goal, Learned, Lesson, Ticket, Trails, Why};
use crate::error::ensure;
use crate::trace::Trace;
use crate::{Result, Rng, Text};

/// A young type is seeded again as its tasks become known: at each power of two up to this many lessons.
const SEEDED_UNTIL: u32 = 64;
/// A trial of a swarm is weighed at one decision in this many. Their share of spend allows no more anyway.
const SWARM_TRIAL_EVERY: usize = 4;
/// If clusters have not mattered in this many lessons, only one lesson in `SAMPLED` goes on looking.
const CLUSTERS_DOUBTED: f32 = 2000.0;
const SAMPLED: u64 = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Adaptive {
    pub(super) learner: Learner,
    pub(super) beliefs: Vec<Belief>,
    pub(super) types: Types,
    pub(super) neighbourhoods: Neighbourhoods,
    pub(super) swarms: Swarms,
    /// The last choice, and what it took from the swarms' allowance.
    #[serde(skip)]
    pub(crate) choice: Option<(usize, f32)>,
    /// Kept only to spare an allocation.
    #[serde(skip)]
    pub(super) forecasts: Vec<Forecast>,
}

/// A task's type as it stands, or as it would start.
struct Outlook<'a> {
    row: Row,
    cells: Cow<'a, [Cell]>,
    donors: Vec<Donor>,
}

impl Adaptive {
    pub fn new(goal: &Goal) -> Self {
        Self { learner: Learner::new(*goal), ..Self::default() }
    }

    /// Books a choice whose outcome is yet to come, and returns its tick.
    pub fn chose(&mut self, position: usize, trial_cost: f32) -> u64 {
        self.swarms.allowance -= trial_cost;
        self.learner.decided(&mut self.beliefs, position)
    }

    pub fn set_goal(&mut self, goal: &Goal) {
        if self.learner.goal != *goal {
            (self.learner.goal, self.learner.prices) = (*goal, Default::default());
            self.learner.prices.update(goal, &self.beliefs);
        }
    }

    pub fn set_mechanisms(&mut self, mechanisms: Mechanisms) {
        if self.learner.mechanisms != mechanisms {
            self.learner.mechanisms = mechanisms;
            self.swarms.standings.iter_mut().for_each(|standing| standing.benched = None);
            self.learner.refresh(&mut self.beliefs);
        }
    }

    /// The quality that the goal now gives up to save one unit of cost.
    pub fn price(&self) -> f64 {
        self.learner.prices.cost.into()
    }

    /// What is expected of each arm on the ticket's task.
    pub fn estimates(&self, ticket: &Ticket) -> Vec<Estimate> {
        let mut forecasts = Vec::new();
        let outlook = self.look(ticket, &mut forecasts);
        let estimate = |((forecast, cell), arm): ((&Forecast, &Cell), &Belief)| Estimate {
            quality: forecast.quality.clamp(0.0, 1.0).into(),
            sd: sqrt(forecast.variance()).into(),
            cost: forecast.cost.into(),
            priced: arm.cost.count > 0.0,
            latency_ms: arm.latency.value.into(),
            trials: cell.trials.into(),
            total_trials: arm.trials.into(),
        };
        forecasts.iter().zip(&*outlook.cells).zip(&self.beliefs).map(estimate).collect()
    }

    /// The name of the row that a ticket's type has.
    fn row_name<'a>(&self, ticket: &'a Ticket) -> Cow<'a, Text> {
        match self.learner.mechanisms.neutralism {
            true => Cow::Borrowed(&ticket.task_type),
            false => Cow::Owned("general".into()),
        }
    }

    /// Forecasts every arm on the ticket's task.
    fn look(&self, ticket: &Ticket, forecasts: &mut Vec<Forecast>) -> Outlook<'_> {
        let Self { learner: Learner { priors, mechanisms, .. }, beliefs, types, neighbourhoods, .. } = self;
        let (name, place) = (self.row_name(ticket), || neighbourhoods.locate(&ticket.sketch));
        let outlook = match types.find(&name) {
            Some(at) => Outlook {
                row: types.list[at].row,
                cells: types.row(at, beliefs.len()).into(),
                donors: Vec::new(),
            },
            None => {
                let donors =
                    if mechanisms.cold_start { types.donors(&name, place().as_ref()) } else { Vec::new() };
                let seeds = types.seeds(&donors, priors, beliefs).into_iter();
                let cells = seeds.map(|seed| Cell { seed, ..Cell::default() }).collect();
                Outlook { row: Row::default(), cells, donors }
            }
        };
        forecasts.resize(beliefs.len(), Forecast::default());
        forecast(priors, beliefs, &outlook.cells, forecasts);
        if mechanisms.neighbourhoods
            && neighbourhoods.matter()
            && let Some(at) = place().and_then(|place| neighbourhoods.nearest(&place))
        {
            neighbourhoods.correct(at, beliefs, forecasts);
        }
        outlook
    }

    fn reseed(&mut self, at: usize) {
        let known = &self.types.list[at];
        let lessons = known.row.lessons as u32;
        if self.learner.mechanisms.cold_start && lessons < SEEDED_UNTIL && (lessons + 1).is_power_of_two() {
            let donors = self.types.donors(&known.name, known.centre.get());
            let seeds = self.types.seeds(&donors, &self.learner.priors, &self.beliefs);
            let cells = &mut self.types.cells[at * seeds.len()..];
            cells.iter_mut().zip(seeds).for_each(|(cell, seed)| cell.seed = seed);
        }
    }

    /// Files a scored task under its type and its cluster, and returns the cluster.
    fn place(&mut self, at: usize, lesson: &Lesson) -> Option<usize> {
        let settled =
            self.learner.lessons > CLUSTERS_DOUBTED && self.types.list[at].row.lessons > SEEDED_UNTIL as f32;
        if settled
            && !self.neighbourhoods.matter()
            && Rng::new(self.learner.updates).bits() >= u64::MAX / SAMPLED
        {
            return None;
        }
        let place = self.neighbourhoods.locate(&lesson.ticket.sketch);
        let clustered = place.as_ref().filter(|_| self.learner.mechanisms.neighbourhoods);
        if lesson.replaces.is_some() {
            return self.neighbourhoods.nearest(clustered?);
        }
        self.neighbourhoods.saw(&lesson.ticket.sketch);
        place.iter().for_each(|place| self.types.list[at].centre.add(place));
        self.reseed(at);
        Some(self.neighbourhoods.join(clustered?))
    }

    /// Takes note of the arms' models, species and hints. Call it once arms have been added or changed.
    pub fn describe(&mut self, arms: &[Arm]) {
        self.swarms.find_hosts(arms);
        // A new arm has no noise yet.
        if kin::profile(arms, &mut self.beliefs) || self.beliefs.iter().any(|belief| belief.noise == 0.0) {
            self.learner.refresh(&mut self.beliefs);
        }
    }
}

impl Policy for Adaptive {
    fn arm_added(&mut self, _: &[Arm]) {
        self.beliefs.push(Belief::default());
        self.types.add_arm(self.beliefs.len());
        self.neighbourhoods.columns().for_each(|column| column.push(Mean::default()));
        self.swarms.standings.push(Standing::default());
    }

    fn arm_removed(&mut self, position: usize, arms: &[Arm]) {
        self.types.remove_arm(position, self.beliefs.len());
        self.beliefs.remove(position);
        for column in self.neighbourhoods.columns() {
            column.remove(position);
        }
        self.swarms.standings.remove(position);
        self.describe(arms);
        self.learner.refresh(&mut self.beliefs);
    }

    fn arm_resting(&mut self, position: usize, resting: bool) {
        if core::mem::replace(&mut self.beliefs[position].profile.resting, resting) != resting {
            self.learner.refresh(&mut self.beliefs);
        }
    }

    fn choose(&mut self, contest: Contest<'_>, ticket: &mut Ticket) -> (usize, Why) {
        let Contest { arms, query, explore, rng, trace } = contest;
        let explore = match explore {
            true if rng.below(SWARM_TRIAL_EVERY) == 0 => Explore::All,
            true => Explore::Singles,
            false => Explore::None,
        };
        let mut forecasts = core::mem::take(&mut self.forecasts);
        let Outlook { row, cells, donors } = self.look(ticket, &mut forecasts);
        self.learner.rank(&self.beliefs, (&row, &cells), &mut forecasts, explore);
        let field = Field { learner: &self.learner, arms, beliefs: &self.beliefs, row: &row, query, explore };
        let trial_cost = self.swarms.restrain(&field, &mut forecasts);

        let first = rng.below(arms.len());
        let open = (first..arms.len()).chain(0..first).filter(|&at| query.allows(at));
        let chosen = highest(open.map(|at| (at, forecasts[at].score))).unwrap_or(first);
        let why = super::explain::why(arms, query, (&forecasts, &cells), chosen);
        self.trace_choice(arms, ticket, (&forecasts, &donors), chosen, trace);

        self.choice = Some((chosen, trial_cost));
        self.forecasts = forecasts;
        ticket.arm = arms[chosen].name.clone();
        ticket.tick = self.chose(chosen, trial_cost);
        (chosen, why)
    }

    fn learn(&mut self, arms: &[Arm], position: usize, lesson: &Lesson, trace: &mut Trace) -> Learned {
        let narrow = |value: Option<f64>| value.map(|value| value as f32);
        let at =
            self.types.claim(&self.row_name(&lesson.ticket), &mut self.beliefs, &mut self.learner.priors);
        let cluster = lesson.quality.and_then(|_| self.place(at, lesson));
        let corrections = cluster.filter(|_| self.neighbourhoods.matter());
        let correction =
            corrections.and_then(|at| self.neighbourhoods.corrections(at, &self.beliefs).nth(position));
        let seen = Observation {
            arm: position,
            tick: lesson.ticket.tick,
            quality: narrow(lesson.quality),
            replaces: narrow(lesson.replaces),
            cost: narrow(lesson.cost),
            latency: narrow(lesson.latency_ms),
            offset: correction.map_or(0.0, |(shift, _)| shift),
        };
        self.forecasts.resize(self.beliefs.len(), Forecast::default());
        let mut tables = Tables {
            arms: &mut self.beliefs,
            cells: &mut self.types.cells,
            row: (&mut self.types.list[at].row, at),
            forecasts: &mut self.forecasts,
        };
        let change = self.learner.learn(&mut tables, &seen);
        if matches!(change, Some(Change::Rise | Change::Fall)) {
            self.neighbourhoods.columns().for_each(|column| column[position] = Mean::default());
        } else if let Some((cluster, quality)) = cluster.zip(seen.quality) {
            let expected = self.forecasts[position].quality;
            match seen.replaces {
                Some(old) => self.neighbourhoods.amend(cluster, position, quality - old),
                None => self.neighbourhoods.learn(cluster, &self.beliefs, position, quality, expected),
            }
        }
        if let Some(cost) = seen.cost.filter(|_| seen.tick > 0) {
            self.swarms.spent(cost, self.learner.lessons, &self.beliefs);
        }
        let judged = seen.quality.filter(|_| self.learner.mechanisms.parasitism);
        let benched = judged.and_then(|_| self.swarms.judge(position, &self.beliefs, self.learner.lessons));
        self.trace_lesson(arms, at, &seen, (change, benched), trace);
        Learned { drift: change.is_some() }
    }

    fn trails(&self, arms: &[Arm]) -> Trails {
        self.scales(arms)
    }

    fn validate(&self, arms: &[Arm]) -> Result<()> {
        let count = arms.len();
        let mut groups = self.beliefs.iter().flat_map(|belief| belief.profile.kin).map(|kin| kin.group);
        let mut hosts = self.swarms.standings.iter().filter_map(|standing| standing.host);
        let fits = [self.beliefs.len(), self.swarms.standings.len()] == [count; 2]
            && groups.all(|at| at < count)
            && hosts.all(|at| at < count)
            && self.types.fits(count)
            && self.neighbourhoods.fits(count);
        ensure!(fits, DamagedState, "the policy's trails do not fit its arms");
        let sound = |cell: &Cell| {
            cell.trials >= 0.0 && (-0.001..=1.001).contains(&cell.quality) && cell.cost.count >= 0.0
        };
        let positive = |belief: &Belief| belief.noise > 0.0 && belief.room > 0.0 && belief.prior[0] > 0.0;
        let sound = self.types.cells.iter().all(sound) && self.beliefs.iter().all(positive);
        ensure!(sound, DamagedState, "the policy's trails are out of range");
        Ok(())
    }
}
