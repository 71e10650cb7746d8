//! `holobiont eval record`

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

const RECORD: &str = "eval record tasks.jsonl --config c.toml --out out --yes";

fn outcomes(desk: &Desk, swarm: &str, field: &str) -> Vec<Value> {
    desk.lines("out/outcomes.jsonl").iter().map(|row| row["outcomes"][swarm][field].clone()).collect()
}

/// Every call has another answer.
fn fickle(call: &Call) -> Script {
    Script::text(call.index.to_string())
}

#[test]
fn it_writes_what_replay_compare_and_a_warm_start_read() {
    let desk = Desk::new(pupil).with_tasks(4);
    desk.run(RECORD).ok().says("3 swarms on 4 tasks: 12 of 12 trials to run");
    assert_eq!(outcomes(&desk, "small", "quality"), [1.0, 0.0, 1.0, 0.0]);
    assert_eq!(outcomes(&desk, "large", "quality"), [1.0; 4]);
    assert!((outcomes(&desk, "large", "cost")[0].as_f64().unwrap() - 150e-6).abs() < 1e-12);
    assert_eq!(column(&desk.lines("out/outcomes.jsonl"), "id"), ids(4));
    let call = &desk.lines("out/saved-calls.jsonl")[0];
    assert!(call["request"].to_string().contains("task-") && call["version"]["model"].is_string());
    assert!(!desk.read("out/saved-calls.jsonl").contains(KEY));

    desk.run("eval replay out/outcomes.jsonl").ok();
    desk.run("eval compare out/outcomes.jsonl").ok().says("cascade");
    desk.run("ask task-2 --type easy --config c.toml --warm-start out/outcomes.jsonl").ok();
}

#[test]
fn nothing_is_spent_or_written_before_the_user_agrees() {
    let desk = Desk::new(pupil).with_tasks(4);
    let ask = "eval record tasks.jsonl --config c.toml --out out --swarms small";
    desk.run(&format!("{ask} --dry-run")).ok().says("At most 4 calls").says("may cost up to $0.00");
    desk.run(ask).fails("--yes");
    desk.run(&format!("{ask},lrge")).fails("\"lrge\"; there are: large, small, solo");
    desk.write_tasks([json!({"text": "Who can say?"})]);
    desk.run(RECORD).fails("nothing could score the answers");
    assert!(desk.mock.count() == 0 && !desk.path("out").exists());

    desk.write_tasks([task(0)]);
    desk.write("out/outcomes.jsonl", "mine");
    desk.run(RECORD).fails("would be overwritten");
    assert_eq!(desk.read("out/outcomes.jsonl"), "mine");
}

#[test]
fn the_ceiling_allows_for_the_cards_in_a_prompt() {
    let desk = Desk::new(pupil).with_tasks(1);
    let tokens = || -> u64 {
        let said = desk.run("eval record tasks.jsonl --config c.toml --swarms small --dry-run").ok();
        said.err.split(" and ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    };
    let bare = tokens();
    desk.configure(
        "[[cards]]\nid = 'hours'\ntitle = 'Hours'\nwhen = ['when do you open']\nanswer = 'At nine.'",
    );
    assert!(tokens() >= bare + 4000);
}

#[test]
fn only_what_is_new_is_paid_for() {
    let desk = Desk::new(fickle).with_tasks(3);
    let calls_of = |more: &str| {
        let before = desk.mock.count();
        desk.run(&format!("{RECORD} --swarms vote:small,aco:small+large{more}")).ok();
        desk.mock.count() - before
    };
    assert_eq!(calls_of(""), 3 * (5 + 4));
    let first = desk.read("out/outcomes.jsonl");
    assert_eq!((calls_of(""), calls_of(" --rescore -j 1")), (0, 0));
    assert_eq!(desk.read("out/outcomes.jsonl"), first);
    assert_eq!(calls_of(" --check true"), 0);
    assert_eq!(outcomes(&desk, "vote:small", "quality"), [1.0; 3]);
    assert_eq!(calls_of(",large"), 3);

    let mut relabelled = task(1);
    relabelled["expected"] = outcomes(&desk, "vote:small", "answer")[1].clone();
    desk.write_tasks([task(7), relabelled]);
    assert_eq!(calls_of(""), 5 + 4);
    assert_eq!(outcomes(&desk, "vote:small", "quality"), [0.0, 1.0]);
    desk.write("c.toml", desk.read("c.toml").replace("[models.large]", "[models.large]\nmodel = 'newer'"));
    assert_eq!(calls_of(""), 2);
}

#[test]
fn the_last_task_is_run_as_the_first_was() {
    let desk = Desk::new(fickle).with_tasks(40);
    desk.run(&format!("{RECORD} --swarms small,vote:small")).ok();
    assert_eq!(outcomes(&desk, "vote:small", "calls"), [5; 40]);
    assert!(desk.lines("out/saved-calls.jsonl").iter().all(|call| call["request"]["system"] == ""));
}

#[test]
fn a_lost_call_leaves_its_trial_unscored_until_it_is_made() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = is_down.clone();
    let desk = Desk::new(move |call| match down.load(Ordering::Relaxed) {
        true if number(call) == 2 && call.raw.contains("Second") => {
            Script::error(400, "invalid_request_error", "not now")
        }
        _ => pupil(call),
    });
    let desk = desk.with_tasks(3);
    desk.configure(
        "[[species]]\nname = 'pair'\nstages = [{role = 'a', angles = ['First', 'Second']}, {role = 'b'}]",
    );
    let record = format!("{RECORD} --swarms pair:small");
    desk.run(&record).fails("pair:small on task t2").says("2 of 3 trials done");
    assert_eq!(outcomes(&desk, "pair:small", "quality"), [json!(1.0), json!(0.0), Value::Null]);
    assert!(desk.lines("out/saved-calls.jsonl").iter().all(|call| call["version"]["model"] == "small"));

    is_down.store(false, Ordering::Relaxed);
    desk.run(&record).ok().says("Made 2 calls and reused 1.");
    assert_eq!(outcomes(&desk, "pair:small", "quality"), [1.0, 0.0, 1.0]);
}

#[test]
fn a_killed_recording_goes_on_and_its_budget_holds_across_runs() {
    let desk = Desk::new(|call| if call.index == 6 { Script::hang() } else { fickle(call) }).with_tasks(3);
    let record = format!("{RECORD} --swarms dbo:small -j 1");
    let mut child = desk.command(&record).spawn().unwrap();
    wait_until(|| desk.mock.count() == 7);
    desk.run(&record).fails("another process");
    child.kill().unwrap();
    child.wait().unwrap();

    desk.run(&format!("{record} --budget calls=7")).fails("1 of 3 trials done");
    desk.run(&record).fails("1 of 3 trials done");
    assert_eq!(desk.mock.count(), 7);
    desk.run(&format!("{record} --budget calls=100")).ok();
    assert_eq!(desk.mock.count(), 3 * 5 + 1);
}

#[test]
fn allow_binds_and_judges_are_not_a_swarms_cost() {
    let desk = Desk::new(|call| Script::text(if call.model == "judge" { "Score: 8" } else { "Lima" }));
    let judge = desk.model("judge", Protocol::OpenAi, 50.0);
    desk.configure(&format!("[judges]\nmodels = ['judge']\naudit = false\n{judge}answers = false"));
    desk.write_tasks([json!({"text": "open"}), json!({"text": "secret", "allow": ["small"]})]);
    let said = desk.run(&format!("{RECORD} --swarms solo --json")).ok();
    assert_eq!(outcomes(&desk, "small", "quality"), [json!(0.8), Value::Null]);
    assert_eq!(outcomes(&desk, "small", "calls"), [1, 1]);
    assert_eq!(outcomes(&desk, "large", "calls"), [json!(1), Value::Null]);
    let end: Value = serde_json::from_str(said.out.lines().last().unwrap()).unwrap();
    assert_eq!((&end["event"], &end["swarms"][1]["unscored"]), (&json!("end"), &json!(1)));
}
