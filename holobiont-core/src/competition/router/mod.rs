//! The router: it checks all input, and puts the policy, the baseline and the plans together.

mod choice;
mod decide;
mod learn;
mod roster;

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

pub use self::choice::{Choice, Shadow};
pub use self::learn::Recorded;
use super::adaptive::Adaptive;
use super::baseline::Baseline;
use super::conversation::Pins;
use super::paper::Paper;
use super::plan::Planner;
use super::policy::Policy;
use super::report::Ledger;
use super::{Arm, PolicyName, Report, Routing, Trails};
use crate::error::{Result, ensure};
use crate::pending::Pending;
use crate::state::frame::{self, Content};
use crate::{Code, Error, Rng};

/// Far above any cost or latency, and low enough that sums of squares stay finite.
const MAX_COST: f64 = 1e15;

/// Learns which arm to choose for each kind of task.
///
/// Call [`choose`](Self::choose), then [`feedback`](Self::feedback).
/// All that is learned follows from the outcomes, so routers that are given the same ones agree.
///
/// ```
/// use holobiont_core::competition::{Query, Router, Routing};
///
/// let mut router = Router::new(vec!["small".into(), "large".into()], Routing::default(), 0, 1)?;
/// let choice = router.choose(&Query { task_type: "math", text: "Add 17 and 25.", ..Query::default() })?;
/// assert!(router.feedback(choice.id, 0.8, Some(0.002), None)?);
/// # Ok::<(), holobiont_core::Error>(())
/// ```
///
/// After deserialising one with serde, call [`reopen`](Self::reopen) before anything else.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Router {
    routing: Routing,
    arms: Vec<Arm>,
    /// The arms as the policies number them: those above, and some that are absent for now.
    known: Vec<Arm>,
    /// Each arm's position in `known`.
    #[serde(skip)]
    slots: Vec<usize>,
    /// Whether `arms` and `known` are the same list.
    #[serde(skip)]
    in_order: bool,
    #[serde(skip)]
    baseline_at: Option<usize>,
    rng: Rng,
    instance: u64,
    serial: u64,
    frozen: bool,
    has_signal: bool,
    // Both policies keep their state, so that a change of policy and back loses nothing.
    adaptive: Adaptive,
    paper: Paper,
    planner: Planner,
    baseline: Option<Baseline>,
    pins: Pins,
    ledger: Ledger,
    pending: Pending<choice::Waiting>,
}

impl Router {
    /// A router that knows nothing yet. The same `seed` and inputs give the same choices. `instance`
    /// goes into its ids, so give each process its own.
    pub fn new(arms: Vec<Arm>, routing: Routing, seed: u64, instance: u64) -> Result<Self> {
        routing.validate()?;
        let mut router = Self {
            adaptive: Adaptive::new(&routing.goal()),
            routing,
            arms: Vec::new(),
            known: Vec::new(),
            slots: Vec::new(),
            in_order: true,
            baseline_at: None,
            rng: Rng::new(seed),
            instance,
            serial: 0,
            frozen: false,
            has_signal: false,
            paper: Paper::default(),
            planner: Planner::default(),
            baseline: None,
            pins: Pins::default(),
            ledger: Ledger::default(),
            pending: Pending::default(),
        };
        router.configure();
        router.set_arms(arms)?;
        Ok(router)
    }

    /// Checks deserialised state, applies today's settings and takes a new instance id.
    ///
    /// The saved random stream goes on, so choices are the same as if there had been no save.
    /// A new baseline starts its comparison afresh, and may name an arm that
    /// [`set_arms`](Self::set_arms) is about to bring.
    pub fn reopen(&mut self, routing: Routing, instance: u64) -> Result<()> {
        routing.validate()?;
        let damaged = |error: Error| Error::new(Code::DamagedState, error.message).at("the saved arms");
        roster::validate(&self.arms).and(roster::validate_each(&self.known)).map_err(damaged)?;
        let listed = self.arms.iter().all(|arm| self.known.contains(arm));
        ensure!(listed, DamagedState, "the saved state has an arm that its policies do not know");
        self.adaptive.validate(&self.known)?;
        self.paper.validate(&self.known)?;
        (self.routing, self.instance) = (routing, instance);
        self.configure();
        self.seat();
        Ok(())
    }

    /// Replaces the settings, and keeps what was learned. If they are refused, nothing changes.
    pub fn set_routing(&mut self, routing: Routing) -> Result<()> {
        routing.validate()?;
        roster::find_baseline(&self.arms, &routing)?;
        self.routing = routing;
        self.configure();
        self.set_arms(self.arms.clone())
    }

    fn configure(&mut self) {
        self.adaptive.set_goal(&self.routing.goal());
        self.adaptive.set_mechanisms(self.routing.mechanisms);
        self.paper.configure(&self.routing);
    }

    /// Forks the random stream, so that processes that loaded the same state explore differently.
    pub fn reseed(&mut self, label: u64) {
        self.rng = self.rng.fork(label);
    }

    /// All of its state, the ids that wait for feedback included. It holds no text of any task.
    pub fn save(&self) -> Vec<u8> {
        frame::seal(Content::Router, self)
    }

    /// The router that [`save`](Self::save) gave these bytes, in a process of this `instance` id.
    pub fn load(bytes: &[u8], instance: u64) -> Result<Self> {
        let mut router: Self = frame::open(Content::Router, bytes)?;
        router.reopen(router.routing.clone(), instance)?;
        Ok(router)
    }

    /// Its settings.
    pub fn routing(&self) -> &Routing {
        &self.routing
    }

    /// Whether any quality has been reported yet.
    pub(crate) fn has_signal(&self) -> bool {
        self.has_signal
    }

    /// Stops or resumes exploring and shadow runs. A frozen router still learns from what it serves,
    /// and still demotes a challenger whose quality falls.
    pub fn freeze(&mut self, frozen: bool) {
        self.frozen = frozen;
    }

    /// Whether exploring is stopped.
    pub(crate) fn frozen(&self) -> bool {
        self.frozen
    }

    /// What has been served, and how that compares with the baseline.
    pub fn report(&self) -> Report {
        self.ledger.report(self.baseline_at.and(self.baseline.as_ref()))
    }

    /// The policy's trails at the three scales.
    pub fn trails(&self) -> Trails {
        match self.routing.policy {
            PolicyName::Adaptive => self.adaptive.trails(&self.known),
            PolicyName::Paper => self.paper.trails(&self.known),
        }
    }
}
