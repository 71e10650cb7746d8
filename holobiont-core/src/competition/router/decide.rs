//! From a query to a decision.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::OnceCell;

use super::{Router, roster};
use crate::competition::baseline::{Baseline, Entrant, Terms};
use crate::competition::plan::Brief;
use crate::competition::policy::{Contest, Policy};
use crate::competition::{
    Arm, Candidate, Decision, Estimate, Goal, Part, PolicyName, Query, Reason, Shape, Sketch, Ticket, Why,
    conversation,
};
use crate::error::{Result, ensure};
use crate::trace::Trace;
use crate::{Text, limits};

/// The share of settled tasks that is judged anyway, so that a change is noticed.
const JUDGED_ANYWAY: f64 = 0.1;
/// An arm's quality is known well enough once its standard deviation is below this.
const SETTLED: f64 = 0.03;
/// A model leads a cascade whenever the policy picks it until it has had `TRIED` outcomes, and whenever the
/// policy explores it until it has had `MEASURED`, which gives its quality to within 0.05.
const TRIED: f64 = 3.0;
const MEASURED: f64 = 100.0;

/// What the policy expects of each arm on one task, worked out when it is first needed.
type Outlook = OnceCell<Vec<Estimate>>;

/// Which arms may take a task. `None` means all.
type Mask<'a> = Option<Cow<'a, [bool]>>;

fn allows(mask: &Mask<'_>, position: usize) -> bool {
    mask.as_ref().is_none_or(|mask| mask[position])
}

/// The type under which a task is learned.
pub(super) fn task_type(name: &str) -> Result<Text> {
    let longest = limits::NAME_BYTES;
    ensure!(
        name.len() <= longest,
        LimitExceeded,
        "a task's type is {} bytes; the limit is {longest}",
        name.len()
    );
    Ok(if name.is_empty() { "general" } else { name }.into())
}

pub(super) fn sketch(text: &str, embedding: Option<&[f32]>) -> Result<Sketch> {
    let (numbers, most) = (embedding.unwrap_or_default(), limits::EMBEDDING);
    ensure!(
        numbers.len() <= most,
        LimitExceeded,
        "an embedding has {} numbers; the limit is {most}",
        numbers.len()
    );
    ensure!(
        numbers.iter().all(|number| number.is_finite()),
        InvalidValue,
        "an embedding holds NaN or an infinity"
    );
    Ok(Sketch::new(text, embedding))
}

impl Router {
    /// Chooses an arm. Hand its ticket back in a [`Lesson`](crate::competition::Lesson).
    pub(crate) fn decide(&mut self, query: &Query<'_>, trace: &mut Trace) -> Result<Decision> {
        if self.baseline_at.is_none() {
            roster::find_baseline(&self.arms, &self.routing)?;
        }
        let pass_mark = query.pass_mark.unwrap_or(Query::PASS_MARK);
        ensure!(
            (0.0..=1.0).contains(&pass_mark),
            InvalidValue,
            "`pass_mark` must be from 0 to 1, not {pass_mark}"
        );
        let mut ticket = Ticket {
            task_type: task_type(query.task_type)?,
            sketch: sketch(query.text, query.embedding)?,
            pass_mark: query.checked.then_some(pass_mark),
            ..Ticket::default()
        };
        let permitted = self.permitted(query)?;
        let key = query.conversation.map(conversation::hash);
        let (open, pinned) = match key {
            Some(key) => self.on_one_model(key, &permitted),
            None => (permitted.as_deref().map(Cow::Borrowed), false),
        };
        let baseline = self.baseline_at.filter(|_| !query.forced);
        let guarded = baseline.filter(|_| self.routing.shadow);
        let explore = !self.frozen && guarded.is_none();

        let seen = Outlook::new();
        let incumbent = guarded.and_then(|at| self.incumbent(at, &ticket.task_type, &open));
        let (arm, why) = match incumbent {
            Some((position, reason)) => (position, self.appoint(position, reason, &mut ticket, &seen)),
            None => self.consult(query, &open, explore, &mut ticket, trace),
        };
        let mut decision = Decision { arm, ticket, plan: None, shadow: None, why };
        let first = if incumbent.is_none() { self.escalate(&mut decision, &open, &seen) } else { None };
        let Decision { arm: position, ticket, why, .. } = &mut decision;
        if pinned {
            why.reason = Reason::Conversation;
        } else if query.forced && self.routing.policy == PolicyName::Adaptive {
            why.reason = Reason::Forced;
        }
        if let Some(key) = key {
            let thread = self.pins.thread(key, &self.arms[*position]);
            self.pins.pin(thread, &self.arms[*position]);
            ticket.conversation = Some(thread);
        }
        ticket.part = baseline.map(|at| Part::Served { baseline: self.arms[at].name.clone() });
        self.plan(&mut decision, query, first, explore, &seen);
        if let Some(baseline) = baseline.filter(|_| !self.frozen && !query.unrepeatable) {
            self.add_shadow(&mut decision, baseline, query, &permitted, &seen);
        }
        Ok(decision)
    }

    /// The eligible arms that call only models which the task may use.
    fn permitted<'a>(&self, query: &Query<'a>) -> Result<Mask<'a>> {
        let (arms, flags) = (self.arms.len(), query.eligible.map_or(self.arms.len(), <[bool]>::len));
        ensure!(flags == arms, InvalidValue, "`eligible` has {flags} entries, but there are {arms} arms");
        let callable = |arm: &Arm| match arm.shape {
            Shape::Cascade => self.ladder(query).next().is_some(),
            _ => query.models.is_none_or(|allowed| arm.models.iter().all(|model| allowed.contains(model))),
        };
        let fits = |(at, arm): (usize, &Arm)| query.allows(at) && callable(arm);
        let mask = if self.arms.iter().enumerate().all(|entry| fits(entry) == query.allows(entry.0)) {
            query.eligible.map(Cow::Borrowed)
        } else {
            Some(self.arms.iter().enumerate().map(fits).collect())
        };
        ensure!(
            mask.as_ref().is_none_or(|mask| mask.contains(&true)),
            InvalidTask,
            "no arm may take this task"
        );
        Ok(mask)
    }

    /// The models that a cascade may ask, with the positions of their single-call arms.
    fn ladder<'a>(&'a self, query: &'a Query<'_>) -> impl Iterator<Item = (usize, &'a Text)> {
        let singles = self.arms.iter().enumerate().filter_map(|(at, arm)| Some((at, arm.single_call()?)));
        // Where single calls do not compete at all, their flags say nothing about the models.
        let flagged = singles.clone().any(|(at, _)| query.allows(at));
        singles.filter(move |&(at, model)| match query.models {
            Some(allowed) => allowed.contains(model),
            None => !flagged || query.allows(at),
        })
    }

    /// The arms that stay on the conversation's model and `true`; failing those, any that stay on one.
    fn on_one_model(&self, key: u64, permitted: &Mask<'_>) -> (Mask<'static>, bool) {
        let narrow = |keep: &dyn Fn(&Arm) -> bool| {
            let keep = |(at, arm)| allows(permitted, at) && keep(arm);
            let mask: Vec<_> = self.arms.iter().enumerate().map(keep).collect();
            mask.contains(&true).then_some(Cow::Owned(mask))
        };
        match self.pins.model(key).and_then(|model| narrow(&|arm| arm.only_model() == Some(model))) {
            None => (narrow(&|arm| arm.only_model().is_some()).or_else(|| narrow(&|_| true)), false),
            same => (same, true),
        }
    }

    /// In shadow mode: the type's champion, or else the baseline, if it can take the task.
    fn incumbent(&self, baseline: usize, task_type: &str, open: &Mask<'_>) -> Option<(usize, Reason)> {
        let champion = self.baseline.as_ref().and_then(|state| state.champion(task_type));
        let champion = champion.and_then(|name| self.arms.iter().position(|arm| arm.name == *name));
        let ranked =
            champion.map(|at| (at, Reason::Proven)).into_iter().chain([(baseline, Reason::Baseline)]);
        ranked.into_iter().find(|&(at, _)| allows(open, at))
    }

    fn estimate(&self, position: usize, ticket: &Ticket, seen: &Outlook) -> Estimate {
        seen.get_or_init(|| self.adaptive.estimates(ticket))[self.slots[position]]
    }

    /// Gives the task to an arm without asking the policy.
    fn appoint(&self, position: usize, reason: Reason, ticket: &mut Ticket, seen: &Outlook) -> Why {
        ticket.arm = self.arms[position].name.clone();
        let seen = self.estimate(position, ticket, seen);
        let candidate = Candidate {
            arm: ticket.arm.clone(),
            score: seen.quality - self.adaptive.price() * seen.cost,
            quality: seen.quality,
            uncertainty: seen.sd,
            cost: seen.cost,
            trials: seen.trials,
        };
        Why {
            chosen: ticket.arm.clone(),
            reason,
            probability: 1.0,
            candidates: alloc::vec![candidate],
            left_out: Vec::new(),
        }
    }

    fn consult(
        &mut self,
        query: &Query<'_>,
        open: &Mask<'_>,
        explore: bool,
        ticket: &mut Ticket,
        trace: &mut Trace,
    ) -> (usize, Why) {
        let mut by_slot = Vec::new();
        if !self.in_order {
            by_slot.resize(self.known.len(), false);
            self.slots.iter().enumerate().for_each(|(at, &slot)| by_slot[slot] = allows(open, at));
        }
        let query =
            Query { eligible: if self.in_order { open.as_deref() } else { Some(&by_slot) }, ..*query };
        let contest = Contest { arms: &self.known, query: &query, explore, rng: &mut self.rng, trace };
        let (slot, why) = match self.routing.policy {
            PolicyName::Adaptive => self.adaptive.choose(contest, ticket),
            PolicyName::Paper => self.paper.choose(contest, ticket),
        };
        ticket.arm = self.known[slot].name.clone();
        (self.slots.iter().position(|&known| known == slot).expect("a policy picks an eligible arm"), why)
    }

    /// Under the default goal, a checked task goes to the cascade in place of a single call: the tolerance is
    /// not spent on serving answers that are known to be wrong. A call that was chosen to learn about its
    /// model is the first rung. A cascade can plan any single call, so this stops only if it does clearly worse.
    fn escalate(&self, decision: &mut Decision, open: &Mask<'_>, seen: &Outlook) -> Option<usize> {
        let (single, Decision { ticket, why, .. }) = (decision.arm, &mut *decision);
        let applies = ticket.pass_mark.is_some()
            && self.arms[single].shape == Shape::Single
            && self.routing.policy == PolicyName::Adaptive
            && self.routing.goal() == Goal::default();
        let is_cascade = |&at: &usize| self.arms[at].shape == Shape::Cascade && allows(open, at);
        let cascade = applies.then(|| (0..self.arms.len()).find(is_cascade))??;
        let [alone, climbing] = [single, cascade].map(|at| self.estimate(at, ticket, seen));
        if alone.total_trials >= TRIED && climbing.quality + 2.0 * climbing.sd < alone.quality {
            return None;
        }
        let on_trial = alone.total_trials < if why.reason == Reason::Exploring { MEASURED } else { TRIED };
        let passed_over = core::mem::replace(why, self.appoint(cascade, why.reason, ticket, seen)).candidates;
        why.candidates.extend(passed_over.into_iter().filter(|other| other.arm != ticket.arm));
        decision.arm = cascade;
        on_trial.then_some(single)
    }

    /// Gives a cascade or a vote its plan, which begins with the single call `first` if there is one.
    fn plan(
        &self,
        decision: &mut Decision,
        query: &Query<'_>,
        first: Option<usize>,
        explore: bool,
        seen: &Outlook,
    ) {
        let (arm, ticket) = (&self.arms[decision.arm], &mut decision.ticket);
        if !matches!(arm.shape, Shape::Cascade | Shape::Vote(_)) {
            return;
        }
        let entry = |(at, model): (usize, &Text)| (at, model.clone(), self.estimate(at, ticket, seen));
        let mut singles: Vec<_> = self.ladder(query).map(entry).collect();
        let place = |&(at, _, seen): &(usize, Text, Estimate)| match first == Some(at) {
            true => -1.0,
            false => self.arms[at].cost_hint.unwrap_or(seen.cost),
        };
        crate::order::sort_by(&mut singles, |a, b| place(a).total_cmp(&place(b)));
        let brief = Brief {
            singles: singles.into_iter().map(|(_, model, seen)| (model, seen)).collect(),
            trial: first.is_some(),
            pass_mark: ticket.pass_mark,
            goal: self.routing.goal(),
            price: self.adaptive.price(),
            explore,
        };
        decision.plan = self.planner.plan(arm, &brief, ticket);
    }

    /// Adds the baseline as an audit of another arm's answer, or a challenger beside the baseline's.
    fn add_shadow(
        &mut self,
        served: &mut Decision,
        baseline: usize,
        query: &Query<'_>,
        permitted: &Mask<'_>,
        seen: &Outlook,
    ) {
        let (arms, Some(state)) = (&self.arms, &self.baseline) else { return };
        let Ticket { task_type, sketch, pass_mark, .. } = served.ticket.clone();
        let part = Some(Part::Shadow { baseline: state.arm.clone(), beside: served.ticket.arm.clone() });
        let mut ticket = Ticket { task_type, sketch, pass_mark, part, ..Ticket::default() };
        let can_audit = served.arm != baseline && allows(permitted, baseline);
        let shadow = if can_audit && self.rng.unit() < Baseline::audit_rate(&self.routing) {
            Some(baseline)
        } else if self.routing.shadow {
            let cost = |position| self.estimate(position, &ticket, seen).cost;
            let entrant = |position| Entrant { position, arm: &arms[position].name, cost: cost(position) };
            let is_rival = |&at: &usize| at != baseline && at != served.arm && allows(permitted, at);
            let entrants: Vec<_> = (0..arms.len()).filter(is_rival).map(entrant).collect();
            let terms = Terms {
                routing: &self.routing,
                price: self.adaptive.price(),
                challengers: self.arms.len() - 1,
            };
            state.challenger(&ticket.task_type, &entrants, terms, &mut self.rng)
        } else {
            None
        };
        if let Some(position) = shadow {
            let reason = if position == baseline { Reason::Baseline } else { Reason::Exploring };
            let why = self.appoint(position, reason, &mut ticket, seen);
            let mut shadow = Box::new(Decision { arm: position, ticket, plan: None, shadow: None, why });
            self.plan(&mut shadow, query, None, true, seen);
            served.shadow = Some(shadow);
        }
    }

    /// Whether a judge's verdict on this decision's answer could still change a later decision.
    ///
    /// It could while the arm's quality on the type is uncertain enough for a rival to overtake it.
    /// One settled task in ten is judged too, which is what lets a change be noticed.
    pub(crate) fn worth_judging(&mut self, decision: &Decision) -> bool {
        let compared = decision.shadow.is_some() || matches!(decision.ticket.part, Some(Part::Shadow { .. }));
        if self.routing.policy == PolicyName::Paper || compared || !self.has_signal {
            return true;
        }
        let Some(chosen) = self.slot(&decision.ticket.arm) else { return false };
        let (estimates, price) = (self.adaptive.estimates(&decision.ticket), self.adaptive.price());
        let worth = |slot: usize| estimates[slot].quality - price * estimates[slot].cost;
        let rivals = self.slots.iter().filter(|&&slot| slot != chosen);
        let lead = worth(chosen) - rivals.map(|&slot| worth(slot)).fold(f64::NEG_INFINITY, f64::max);
        let doubt = estimates[chosen].sd;
        let open = match decision.why.reason {
            Reason::Baseline | Reason::Proven => false,
            Reason::Exploring => true,
            _ => doubt > SETTLED && lead < 2.5 * doubt,
        };
        open || self.rng.unit() < JUDGED_ANYWAY
    }
}
