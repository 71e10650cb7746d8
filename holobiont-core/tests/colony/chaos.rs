//! Seeded runs in which everything goes wrong at once. `HOLOBIONT_SIMULATIONS` sets how many.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use holobiont_core::*;
use serde_json::json;

use crate::sim::*;

const QUICK: u64 = 150;
const SPECIES: [&str; 8] = ["solo", "vote", "cascade", "aco", "abc", "fa", "sso", "dbo"];

/// What the providers will really charge, in calls and tokens.
type Invoice = Rc<RefCell<Vec<(u64, u64)>>>;

fn one_in(rng: &mut Rng, n: usize) -> bool {
    rng.below(n) == 0
}

fn random_config(rng: &mut Rng) -> Config {
    let model = |rng: &mut Rng, name: &str| {
        json!({"name": name, "input_price": 1000, "output_price": 1000, "max_tokens": 50, "timeout_ms": 3000,
               "concurrency": 1 + rng.below(8), "temperature": one_in(rng, 2).then_some(0)})
    };
    let models: Vec<_> = ["a", "b", "c"][..=rng.below(3)].iter().map(|name| model(rng, name)).collect();
    let routing = [json!({}), json!({"policy": "paper"}), json!({"baseline": "a", "shadow_share": 1})];
    parse(json!({
        "models": models,
        "routing": routing[rng.below(3)],
        "judges": {"models": if one_in(rng, 2) { vec!["a"] } else { vec![] }, "max_tokens": 50},
        "budget": {
            "calls": one_in(rng, 2).then(|| rng.below(120)),
            "tokens": one_in(rng, 3).then(|| rng.below(8000)),
            "cost": one_in(rng, 3).then(|| rng.unit() * 8.0),
        },
        "seed": rng.bits(),
    }))
}

fn random_task(rng: &mut Rng, number: usize) -> Task {
    let tools = one_in(rng, 6).then(|| Tool { name: "t".into(), description: "".into(), parameters: None });
    Task {
        species: (tools.is_none() && one_in(rng, 2)).then(|| SPECIES[rng.below(8)].into()),
        tools: tools.into_iter().collect(),
        check: one_in(rng, 2),
        stream: one_in(rng, 4),
        restart_stream: one_in(rng, 2),
        output: one_in(rng, 10).then(|| "{}".parse().unwrap()),
        conversation: one_in(rng, 6).then(|| "chat".into()),
        key: one_in(rng, 2).then(|| format!("task {number}").into()),
        budget: TaskBudget {
            calls: one_in(rng, 4).then(|| rng.below(8) as u64),
            tokens: one_in(rng, 6).then(|| rng.below(3000) as u64),
            deadline_ms: one_in(rng, 5).then(|| rng.below(5000) as u64),
            ..TaskBudget::default()
        },
        ..Task::new(format!("q{}", rng.below(4))).of_type(["code", "data"][rng.below(2)])
    }
}

/// Any call that it accepts it bills, whether or not the reply gets through.
fn unreliable(mut rng: Rng, invoice: Invoice) -> impl FnMut(&Seen) -> Script {
    move |call| {
        use FailureKind::*;
        let text = if call.is("judge") { ["Score: 9", "Score: 2", "?"] } else { ["right", "wrong", "{}"] }
            [rng.below(3)];
        let mut answer = Reply::from(text).with_usage(1, 1 + rng.below(50) as u64);
        if !call.request.tools.is_empty() && one_in(&mut rng, 2) {
            answer.tool_calls = vec![ToolCall { name: "t".into(), ..ToolCall::default() }; 1 + rng.below(2)];
        }
        let (at, mut tokens) = (1 + rng.below(400) as u64, 1 + answer.usage.output_tokens.unwrap());
        let script = match rng.below(24) {
            0 | 1 => return throttle(one_in(&mut rng, 2).then(|| rng.below(4000) as u64)),
            2 => return fail(Unavailable),
            3 if one_in(&mut rng, 4) => return fail([Quota, Unauthorized, NotFound, Rejected][rng.below(4)]),
            4 => hang(),
            5 => reply(answer).taking(3000 + at),
            6 => reply(answer.clone()).taking(at).then(at + rng.below(4000) as u64, Act::Reply(answer)),
            7 => {
                reply(answer).taking(at).then(at, Act::Fail(Failure::default())).then(at, Act::Chunk("late"))
            }
            8 => {
                tokens = 2;
                hang().then(at, Act::Chunk("cut")).then(at + 1, Act::Fail(Failure::new(Interrupted, "cut")))
            }
            _ => hang().then(at, Act::Chunk(text)).then(at, Act::Reply(answer)),
        };
        invoice.borrow_mut().push((1, tokens));
        script
    }
}

struct Run {
    sim: Sim,
    config: Config,
    /// What the host has written: a snapshot, and the batches since.
    stored: (Vec<u8>, Vec<Vec<u8>>),
    lives: u64,
    /// Tasks that a caller is waiting for.
    awaited: BTreeMap<Id, Task>,
}

impl Run {
    fn store(&mut self) {
        self.stored.1.extend(self.sim.colony.take_journal());
    }

    /// The process dies. The next one reads the store and is given the unfinished tasks again.
    fn crash(&mut self) {
        self.lives += 1;
        let mut colony = Colony::load(self.config.clone(), self.lives, &self.stored.0).unwrap();
        self.stored.1.iter().for_each(|batch| colony.merge(batch).unwrap());
        colony.join(self.lives).unwrap();
        colony.review_claims(|_| false);
        self.sim.colony = colony;
        self.sim.agenda.clear();
        self.sim.in_flight.clear();
        let unfinished = self.awaited.extract_if(.., |id, _| !self.sim.outcomes.contains_key(id));
        for (_, task) in unfinished.collect::<Vec<_>>() {
            self.awaited.insert(self.sim.submit(task.clone()), task);
        }
    }

    fn disturb(&mut self, rng: &mut Rng, turn: usize) {
        let (sim, some_task) =
            (&mut self.sim, self.awaited.keys().nth(rng.below(self.awaited.len() + 1)).copied());
        match (rng.below(40), some_task) {
            (0..=11, _) => {
                let task = random_task(rng, turn);
                self.awaited.insert(sim.submit(task.clone()), task);
            }
            (12..=14, Some(id)) => sim.tell(Input::Cancel(id)),
            (15..=17, Some(id)) => drop(sim.colony.feedback(sim.now(), id, rng.unit()).unwrap()),
            (18, _) => {
                sim.skew += [-1, 1][rng.below(2)] * [500, 60_000, 40 * DAY as i64][rng.below(3)];
                sim.tell(Input::Tick);
            }
            (19, _) => sim.colony.kill_queen(sim.now()),
            (20, _) => self.crash(),
            (21, _) => self.stored = (sim.colony.save(), Vec::new()),
            (22, _) => sim.colony.restore(&sim.colony.save()).unwrap(),
            _ => sim.pass(rng.below(1500) as u64),
        }
        self.sim.drain();
        self.store();
    }
}

fn simulate(seed: u64) -> Vec<Outcome> {
    let (mut rng, invoice) = (Rng::new(seed), Invoice::default());
    let config = random_config(&mut rng);
    let mut sim = Sim::new(config.clone(), unreliable(rng.fork(1), invoice.clone()));
    sim.colony.listen(seed.is_multiple_of(4));
    sim.colony.join(0).unwrap();
    let mut run =
        Run { stored: (sim.colony.save(), Vec::new()), sim, config, lives: 1, awaited: BTreeMap::new() };
    (0..70).for_each(|turn| run.disturb(&mut rng, turn));
    run.sim.pass(DAY);
    run.sim.tell(Input::Tick);

    let Run { sim, awaited, config, .. } = run;
    assert!(awaited.keys().eq(sim.outcomes.keys()), "not every task ended once: {:?}", sim.colony.status());
    let status = sim.colony.status();
    assert_eq!(
        (status.running, status.queued, status.calls_in_flight, sim.colony.deadline()),
        (0, 0, 0, None)
    );
    assert!(sim.in_flight.is_empty() && status.models.iter().all(|model| model.waiting == 0));
    let (calls, tokens) = invoice.borrow().iter().fold((0, 0), |sum, line| (sum.0 + line.0, sum.1 + line.1));
    let Budget { calls: most_calls, tokens: most_tokens, cost: most_cost, .. } = config.budget;
    assert!(calls <= most_calls.unwrap_or(u64::MAX) && calls <= status.spent.calls + status.reserved.calls);
    assert!(
        status.spent.tokens <= most_tokens.unwrap_or(u64::MAX) && tokens <= most_tokens.unwrap_or(u64::MAX)
    );
    assert!(status.spent.cost.max(tokens as f64 / 1000.0) <= most_cost.unwrap_or(f64::MAX));
    for (id, task) in &awaited {
        let outcome = &sim.outcomes[id];
        assert!(outcome.calls <= task.budget.calls.unwrap_or(24));
        assert!(outcome.input_tokens + outcome.output_tokens <= task.budget.tokens.unwrap_or(u64::MAX));
        if task.stream && task.tools.is_empty() && task.output.is_none() && outcome.stopped.is_none() {
            assert_eq!(
                sim.streams.get(id).map(String::as_str),
                outcome.answer.as_deref(),
                "the reader got the answer"
            );
        }
    }
    sim.outcomes.into_values().collect()
}

#[test]
fn every_task_ends_once_no_budget_is_passed_and_nothing_stays_in_flight() {
    let runs = std::env::var("HOLOBIONT_SIMULATIONS").map_or(QUICK, |runs| runs.parse().unwrap());
    let mut endings = BTreeMap::<_, usize>::new();
    for seed in 0..runs {
        let outcomes =
            std::panic::catch_unwind(|| simulate(seed)).unwrap_or_else(|_| panic!("seed {seed} failed"));
        outcomes.iter().for_each(|outcome| *endings.entry(code(outcome)).or_default() += 1);
    }
    println!("{runs} simulations; tasks by how they ended: {endings:?}");
    assert!(endings.len() >= 8, "the runs should meet every kind of end: {endings:?}");
}

#[test]
fn the_same_seed_gives_the_same_run() {
    (0..5).for_each(|seed| assert_eq!(simulate(seed), simulate(seed)));
}
