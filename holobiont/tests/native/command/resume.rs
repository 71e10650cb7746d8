use std::collections::{BTreeSet, HashMap};

use holobiont_store::Store;

use super::*;

#[test]
fn ctrl_c_keeps_finished_work_and_torn_lines_are_mended() {
    let desk = Desk::new(|call| if (5..9).contains(&call.index) { Script::hang() } else { pupil(call) });
    let (desk, run) = (desk.with_tasks(12), format!("{RUN} --species solo -j 4"));
    let child = desk.command(&run).spawn().unwrap();
    wait_until(|| desk.answers_so_far().len() == 5 && desk.mock.count() == 9);
    interrupt(&child);
    assert_eq!(Said::from(child).says("5 of 12 tasks done").status, Some(130));
    assert_eq!(desk.json("out/summary.json")["totals"]["tasksRun"], 5);

    for name in ["out/answers.jsonl", "out/trace.jsonl"] {
        desk.write(name, desk.read(name) + "{\"id\":\"t7\",\"ty");
    }
    desk.run(&run).ok().says("5 answered, 7 to go");
    assert_eq!(desk.mock.count(), 9 + 7);
    assert_whole(&desk, 12);

    desk.write("out/answers.jsonl", "my notes\n".to_owned() + &desk.read("out/answers.jsonl"));
    desk.run(&run).fails("answers.jsonl:1:");
    assert!(desk.read("out/answers.jsonl").starts_with("my notes"));
}

/// The output files hold each task once.
fn assert_whole(desk: &Desk, tasks: u64) {
    let answers = desk.lines("out/answers.jsonl");
    assert_eq!(column(&answers, "id"), ids(tasks));
    assert!(answers.iter().all(|line| line["stopped"].is_null()));
    assert_eq!(desk.json("out/summary.json")["totals"]["tasksRun"], tasks);
    assert_eq!(desk.json("out/quality.json").as_array().unwrap().len() as u64, tasks);
    let trace = desk.lines("out/trace.jsonl");
    assert!(trace.iter().enumerate().all(|(seq, event)| event["seq"] == seq));
    let ends = trace
        .into_iter()
        .filter(|event| event["kind"] == "task-end" && event["payload"]["stopped"].is_null());
    let (mut ended, mut all) = (column(&ends.collect::<Vec<_>>(), "taskId"), ids(tasks));
    ended.sort();
    all.sort();
    assert_eq!(ended, all);
}

/// The numbers of the calls whose replies are in a killed run's files. It reads a copy, which leaves recovery to the run.
fn recorded(desk: &Desk, state: &str) -> BTreeSet<usize> {
    let copy = tempfile::tempdir().unwrap();
    for suffix in ["", "-wal", "-journal"] {
        let _ = fs::copy(desk.path(&format!("{state}{suffix}")), copy.path().join(format!("s{suffix}")));
    }
    let saved = Store::reopen(copy.path().join("s"), 0).map(|(_, colony)| colony.save()).unwrap_or_default();
    let text = String::from_utf8_lossy(&saved).into_owned() + &json!(desk.answers_so_far()).to_string();
    text.split("reply-").skip(1).filter_map(|rest| rest.split_once('.')?.0.parse().ok()).collect()
}

/// Kills `run` that many times, at moments all through its life, and then lets it finish.
fn survive(kills: u64, state: Option<&str>) {
    let desk = Desk::new(|call| {
        let reply = format!("reply-{}. The answer is {}", call.index, 1000 + number(call));
        Script::text(reply).after(Duration::from_millis(call.index as u64 % 7))
    });
    let tasks = kills * 14;
    desk.write_tasks((0..tasks).map(|number| {
        let mut task = task(number);
        task["species"] = json!(["solo", "aco", "dbo"][number as usize % 3]);
        task
    }));
    let run = format!("{RUN} -j 4 {}", state.map(|state| format!("--state {state}")).unwrap_or_default());
    let state = state.unwrap_or("out/state.db");
    let mut random = fastrand::Rng::with_seed(kills);
    // Each recorded reply's call, and how many calls there had been by the kill.
    let (mut safe, mut answers) = (HashMap::new(), HashMap::new());
    for _ in 0..kills {
        let (target, mut child) =
            (desk.mock.count() + random.usize(1..40), desk.command(&run).spawn().unwrap());
        if random.u8(..4) == 0 {
            std::thread::sleep(Duration::from_millis(random.u64(..60)));
        } else {
            wait_until(|| desk.mock.count() >= target);
            std::thread::sleep(Duration::from_micros(random.u64(..5000)));
        }
        child.kill().unwrap();
        assert_eq!(Said::from(child).status, None, "it ended before it was killed");
        for index in recorded(&desk, state) {
            safe.entry(index).or_insert(desk.mock.count());
        }
        for line in desk.answers_so_far() {
            assert_eq!(answers.entry(line["id"].to_string()).or_insert(line.clone()), &line);
        }
    }
    desk.run(&run).ok();

    assert_whole(&desk, tasks);
    let (lines, calls) = (desk.lines("out/answers.jsonl"), desk.mock.calls());
    assert_eq!(
        lines.iter().filter(|line| answers.get(&line["id"].to_string()) == Some(line)).count(),
        answers.len()
    );
    let last_asked: HashMap<_, _> = calls.iter().map(|call| (&call.raw, call.index)).collect();
    assert!(!safe.is_empty());
    for (index, by_the_kill) in &safe {
        assert!(
            last_asked[&calls[*index].raw] < *by_the_kill,
            "reply {index} was recorded, and paid for again"
        );
    }
    assert_eq!(desk.run(&format!("report --state {state} --json")).ok().json()["tasks"], tasks);
    let needed: usize = (0..tasks as usize).map(|number| [1, 4, 5][number % 3]).sum();
    let in_flight = calls.len() - needed;
    assert!(in_flight as u64 <= kills * 4 * 3);
    println!(
        "{kills} kills, {tasks} tasks, {needed} calls needed, {in_flight} in flight at a kill, {} recorded replies checked",
        safe.len()
    );
}

#[test]
fn a_run_survives_kill_9() {
    survive(5, None);
    survive(4, Some("colony.db"));
}

#[test]
#[ignore = "takes a minute or two"]
fn a_run_survives_100_kills() {
    survive(100, Some("colony.db"));
}
