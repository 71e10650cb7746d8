//! Saving, resuming and sharing.

use holobiont_core::*;
use serde_json::json;

use crate::sim::*;

fn keyed(task: Task) -> Task {
    Task { key: Some("k".into()), ..task }
}

fn moody(call: &Seen) -> Script {
    say(if (call.prompt().len() + call.request.model.len() + call.request.role.len()).is_multiple_of(3) {
        "wrong"
    } else {
        "right"
    })
}

fn varied(n: usize) -> Task {
    checked(Task::new("q".repeat(1 + n % 7)).of_type(["x", "y"][n % 2]))
}

#[test]
fn a_loaded_colony_goes_on_as_if_it_had_never_been_saved() {
    let config = config(&["a", "bb", "ccc"]);
    let (mut steady, mut reloaded) = (Sim::new(config.clone(), moody), Sim::new(config.clone(), moody));
    for n in 0..120 {
        reloaded.colony = Colony::load(config.clone(), 1, &reloaded.colony.save()).unwrap();
        assert_eq!(steady.run(varied(n)), reloaded.run(varied(n)));
    }
}

#[test]
fn saved_state_and_traces_hold_text_only_for_a_task_with_a_key() {
    let config = parse(json!({"models": [{"name": "m"}], "judges": {"models": ["m"]}}));
    let mut sim = Sim::new(config, |_| say("PRIVATE reply"));
    let holds_text = |sim: &Sim| String::from_utf8_lossy(&sim.colony.save()).contains("PRIVATE");
    let task = Task {
        system: Some("PRIVATE".into()),
        conversation: Some("PRIVATE".into()),
        ..Task::new("PRIVATE").by("sso")
    };
    sim.run(task.clone());
    assert!(!holds_text(&sim));
    sim.run(keyed(task));
    assert!(holds_text(&sim) && !json!(sim.events).to_string().contains("PRIVATE"));
    sim.colony.release("k");
    assert!(!holds_text(&sim));
}

#[test]
fn whatever_saves_also_loads_and_no_recorded_reply_is_paid_again() {
    let task = keyed(checked(Task::new("q 🦠").by("sso")));
    let script =
        |call: &Seen| say(format!("{}\0\u{2028}\"", call.request.role)).taking(100 + call.beside as u64);
    let mut whole = Sim::new(config(&["m"]), script);
    let id = whole.submit(task.clone());
    let mut saves = Vec::new();
    while whole.step(u64::MAX) {
        saves.push((whole.colony.save(), whole.calls.len() - whole.in_flight.len()));
    }
    assert_eq!(saves.len(), 8);
    for (bytes, recorded) in saves {
        let mut resumed = Sim::of(Colony::load(config(&["m"]), 2, &bytes).unwrap(), script);
        assert_eq!(resumed.colony.resumable().collect::<Vec<_>>(), [&task]);
        let outcome = resumed.run(task.clone());
        assert_eq!(
            (resumed.calls.len(), outcome.calls, &outcome.answer),
            (7 - recorded, 7, &whole.outcomes[&id].answer)
        );
        assert_eq!(resumed.colony.status().fossil_count, 1, "it is learned from once");
    }
}

#[test]
fn a_task_stopped_by_the_budget_goes_on_when_there_is_more() {
    let budget = |calls| parse(json!({"models": [{"name": "m"}], "budget": {"calls": calls}}));
    let task = keyed(Task::new("q").by("dbo"));
    let mut first = Sim::new(budget(3), |_| say("ok"));
    assert_eq!(code(&first.run(task.clone())), Some(Code::BudgetExhausted));
    let mut second = Sim::of(Colony::load(budget(5), 2, &first.colony.save()).unwrap(), |_| say("ok"));
    assert_eq!((second.run(task).stopped, second.calls.len()), (None, 2));
}

#[test]
fn a_key_is_for_one_task_at_a_time() {
    let mut sim = Sim::new(config(&["m"]), |_| say("ok"));
    sim.submit(keyed("q".into()));
    assert!(sim.colony.submit(START, keyed("q".into())).unwrap_err().message.contains("running already"));
    sim.finish();
    assert!(
        sim.colony.submit(START, keyed("other".into())).unwrap_err().message.contains("a different task")
    );
}

#[test]
fn damaged_truncated_or_newer_state_is_refused() {
    let mut sim = Sim::new(config(&["m"]), moody);
    sim.run(varied(0));
    let bytes = sim.colony.save();
    let refusal = |bytes: &[u8]| Colony::load(config(&["m"]), 1, bytes).unwrap_err();
    for at in (0..bytes.len()).step_by(97) {
        assert!(refusal(&bytes[..at]).message.contains("cut short"));
        let mut flipped = bytes.clone();
        flipped[at] ^= 4;
        assert_eq!(refusal(&flipped).code, Code::DamagedState);
    }
    assert_eq!(refusal(&[&bytes[..4], &[2, 0], &bytes[6..]].concat()).code, Code::NewerState);
    assert!(refusal(b"{\"a\": 1}").message.contains("not state that Holobiont saved"));
}

/// Processes on one journal.
struct Fleet(Vec<Sim>);

impl Fleet {
    fn new(config: &Config, size: u64) -> Self {
        let join = |replica| {
            let mut colony = Colony::new(config.clone(), 100 + replica).unwrap();
            colony.join(replica).unwrap();
            Sim::of(colony, moody)
        };
        Self((0..size).map(join).collect())
    }

    fn on<T>(&mut self, replica: usize, act: impl FnOnce(&mut Sim) -> T) -> T {
        let result = act(&mut self.0[replica]);
        if let Some(batch) = self.0[replica].colony.take_journal() {
            let others = self.0.iter_mut().enumerate().filter(|(other, _)| *other != replica);
            others.for_each(|(_, sim)| sim.colony.merge(&batch).unwrap());
        }
        result
    }
}

#[test]
fn processes_share_what_they_learn_and_any_takes_feedback() {
    let mut fleet = Fleet::new(&config(&["a", "bb"]), 3);
    let ids: Vec<_> = (0..60).map(|n| fleet.on(n % 3, |sim| sim.run(varied(n)).id)).collect();
    let counted = [1, 2].map(|replica| fleet.on(replica, |sim| sim.colony.feedback(START, ids[0], 0.25)));
    assert_eq!(counted, [Ok(true), Ok(false)]);
    for sim in &fleet.0 {
        assert_eq!((sim.colony.status().fossil_count, sim.colony.report()), (60, fleet.0[0].colony.report()));
    }
}

#[test]
fn another_process_takes_feedback_while_the_judges_still_sit() {
    let mut fleet = Fleet::new(&parse(json!({"models": [{"name": "m"}], "judges": {"models": ["m"]}})), 2);
    let id = fleet.on(0, |sim| sim.submit("q"));
    fleet.on(0, |sim| sim.pass(150));
    assert_eq!(
        [0.25, 1.0].map(|quality| fleet.on(1, |sim| sim.colony.feedback(START, id, quality))),
        [Ok(true), Ok(false)]
    );
    fleet.on(0, Sim::finish);
    assert!(fleet.0.iter().all(|sim| sim.colony.report().quality == Some(0.25)));
}

#[test]
fn a_withdrawn_call_costs_nothing_and_is_asked_for_again() {
    let mut sim = Sim::new(parse(json!({"models": [{"name": "m"}], "budget": {"calls": 1}})), |_| say("ok"));
    let id = sim.submit("q");
    sim.tell(Input::Withdrawn(*sim.in_flight.first().unwrap()));
    sim.finish();
    assert_eq!((sim.calls.len(), sim.outcomes[&id].call_log.len(), code(&sim.outcomes[&id])), (2, 1, None));
}

#[test]
fn processes_share_one_budget() {
    let mut fleet = Fleet::new(&parse(json!({"models": [{"name": "m"}], "budget": {"calls": 5}})), 2);
    for n in 0..8 {
        fleet.on(n % 2, |sim| sim.submit("q"));
    }
    (0..2).for_each(|replica| fleet.on(replica, Sim::finish));
    assert_eq!(
        fleet.0.iter().map(|sim| (sim.calls.len(), sim.outcomes.len())).collect::<Vec<_>>(),
        [(3, 4), (2, 4)]
    );
}

#[test]
fn what_a_dead_process_reserved_is_counted_as_spent() {
    let mut fleet = Fleet::new(&config(&["m"]), 2);
    fleet.on(0, |sim| sim.submit("q"));
    let survivor = &mut fleet.0[1];
    survivor.pass(DAY);
    survivor.run("q");
    assert_eq!(
        (survivor.colony.status().spent.calls, survivor.colony.status().reserved),
        (2, Spend::default())
    );
}

#[test]
fn restoring_anothers_snapshot_keeps_running_tasks_and_untaken_records() {
    let mut fleet = Fleet::new(&Config { compete: Some(vec!["solo".into()]), ..config(&["m"]) }, 2);
    fleet.0[0].run(varied(0));
    let snapshot = fleet.0[0].colony.save();
    let sim = &mut fleet.0[1];
    sim.run(varied(1));
    sim.submit(varied(2));
    sim.colony.restore(&snapshot).unwrap();
    sim.finish();
    assert_eq!((sim.colony.status().fossil_count, sim.colony.status().spent.calls), (3, 3));
}

#[test]
fn a_call_waits_for_another_processs_long_call_to_settle() {
    let mut fleet = Fleet::new(&parse(json!({"models": [{"name": "m"}], "budget": {"tokens": 4000}})), 2);
    fleet.0[0].model = Box::new(|_| say("ok").taking(40_000));
    let ids = [0, 1].map(|replica| fleet.on(replica, |sim| sim.submit("q")));
    (0..90).for_each(|second| fleet.on(second % 2, |sim| sim.pass(1000)));
    assert_eq!(fleet.0[1].outcomes[&ids[1]].stopped, None);
}

#[test]
fn a_capped_task_goes_on_under_higher_caps() {
    let capped = |calls| {
        keyed(Task { budget: TaskBudget { calls, ..TaskBudget::default() }, ..Task::new("q").by("dbo") })
    };
    let mut sim = Sim::new(config(&["m"]), |_| say("ok"));
    assert_eq!(code(&sim.run(capped(Some(3)))), Some(Code::TaskCapReached));
    assert_eq!((sim.run(capped(None)).stopped, sim.calls.len()), (None, 5));
}

#[test]
fn a_resumable_task_whose_check_failed_still_learns_from_feedback() {
    let mut sim = Sim::new(config(&["m"]), |_| say("ok"));
    sim.check = Box::new(|_| Err("broken".into()));
    let id = sim.run(keyed(checked("q".into()))).id;
    assert_eq!((sim.colony.feedback(START, id, 1.0), sim.colony.status().learning), (Ok(true), true));
}

#[test]
fn a_loaded_colony_keeps_its_budget_and_goal_unless_given_others() {
    let saved =
        parse(json!({"models": [{"name": "m"}], "budget": {"calls": 1}, "routing": {"baseline": "m"}}));
    let bytes = Colony::new(saved.clone(), 1).unwrap().save();
    assert_eq!(Colony::load(config(&["m"]), 2, &bytes).unwrap().config(), &saved);
    let raised = parse(json!({"models": [{"name": "m"}], "budget": {"calls": 9}}));
    assert_eq!(Colony::load(raised, 2, &bytes).unwrap().config().budget.calls, Some(9));
}

#[test]
fn a_key_that_runs_in_one_process_is_refused_in_another_until_that_goes_silent() {
    let mut fleet = Fleet::new(&config(&["m"]), 2);
    fleet.0[0].model = Box::new(|_| hang());
    fleet.on(0, |sim| sim.submit(keyed("q".into())));
    (0..60).for_each(|second| fleet.on(second % 2, |sim| sim.pass(1000)));
    let rival = &mut fleet.0[1];
    assert!(
        rival
            .colony
            .submit(rival.now(), keyed("q".into()))
            .unwrap_err()
            .message
            .contains("in another process")
    );
    rival.pass(20_000);
    assert_eq!(rival.run(keyed("q".into())).stopped, None);
}
