use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::*;

#[test]
fn a_bad_key_or_model_name_ends_the_run_with_one_message() {
    let cases = [(401, "invalid_api_key", "refused the key"), (404, "model_not_found", "was not found")];
    for ((status, code, cause), broken) in cases.into_iter().flat_map(|case| [(case, "large"), (case, "")]) {
        let desk = Desk::new(move |call| match call.model.contains(broken) {
            true => Script::error(status, code, &format!("not with {KEY}")),
            false => pupil(call),
        });
        let desk = desk.with_tasks(300);
        desk.run(RUN).fails(&format!("model \"large\" {cause}"));
        assert!(desk.mock.count() < 50, "{} calls", desk.mock.count());
        assert!(!desk.read("out/answers.jsonl").contains(KEY) && !desk.read("out/trace.jsonl").contains(KEY));
    }
}

#[test]
fn a_bad_address_ends_the_run_and_the_same_command_goes_on_once_it_is_mended() {
    let desk = Desk::new(pupil).with_tasks(50);
    let deaf = tokio::net::TcpSocket::new_v4().unwrap();
    deaf.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = deaf.local_addr().unwrap();
    desk.write("c.toml", format!("[models.large]\nprotocol = 'openai'\nbase_url = 'http://{address}'"));
    desk.run(RUN).fails(&address.to_string());
    desk.configure("");
    desk.run(RUN).ok();
    assert_eq!(column(&desk.lines("out/answers.jsonl"), "id"), ids(50));
}

#[test]
fn a_judge_out_of_reach_ends_the_run_and_its_answers_are_judged_later() {
    let down = Arc::new(AtomicBool::new(true));
    let is_down = down.clone();
    let desk = Desk::new(move |call| match call.model.as_str() {
        "critic" if is_down.load(SeqCst) => Script::error(503, "unavailable", "no route"),
        "critic" => Script::text("Score: 8/10"),
        _ => pupil(call),
    });
    let models = desk.model("large", Protocol::OpenAi, 1.0) + &desk.model("critic", Protocol::OpenAi, 1.0);
    desk.write("c.toml", models + "answers = false\n[judges]\nmodels = ['critic']\naudit = false");
    desk.write_tasks((0..30).map(|number| json!({"text": format!("task-{number}"), "species": "solo"})));
    desk.run(RUN).fails("model \"critic\"");
    down.store(false, SeqCst);
    desk.run(RUN).ok().says("quality 0.80");
    assert_eq!(desk.mock.calls().iter().filter(|call| call.model == "large").count(), 30);
}

#[test]
fn a_model_with_no_quota_is_skipped_with_a_warning() {
    let desk = Desk::new(|call| match call.model.as_str() {
        "large" => Script::error(429, "insufficient_quota", "no credit"),
        _ => pupil(call),
    });
    let desk = desk.with_tasks(10);
    desk.run(&format!("{RUN} -j 1")).ok().says("warning: model \"large\" never answered");
    assert_eq!(desk.mock.calls().iter().filter(|call| call.model == "large").count(), 1);
}

#[test]
fn a_spell_of_rate_limiting_fails_no_task() {
    let first = std::sync::OnceLock::new();
    let desk =
        Desk::new(move |call| match first.get_or_init(Instant::now).elapsed() < Duration::from_secs(1) {
            true => Script::error(429, "rate_limit_error", "slow down").header("retry-after", "1"),
            false => pupil(call),
        });
    let desk = desk.with_tasks(100);
    desk.write("c.toml", desk.model("large", Protocol::OpenAi, 1.0));
    desk.run(&format!("{RUN} --species solo")).ok().says("Answered 100 of 100 tasks: quality 1.00");
    assert!(desk.mock.count() <= 116);
}

#[test]
fn tasks_that_fail_are_named_once_and_only_they_are_tried_again() {
    let broken = Arc::new(AtomicBool::new(true));
    let is_broken = broken.clone();
    let desk = Desk::new(move |call| match is_broken.load(SeqCst) && number(call) % 10 == 3 {
        true => Script::error(400, "invalid_request_error", "prompt is too long"),
        false => pupil(call),
    });
    let (desk, run) = (desk.with_tasks(30), format!("{RUN} --species solo"));
    desk.run(&run).fails("too long").says("and 2 more").says("Answered 27 of 30");
    assert_eq!(desk.lines("out/answers.jsonl")[13]["stopped"]["code"], "model_failed");
    let before = desk.mock.count();
    broken.store(false, SeqCst);
    desk.run(&run).ok();
    assert_eq!((desk.mock.count() - before, column(&desk.lines("out/answers.jsonl"), "id")), (3, ids(30)));
}

#[test]
fn a_budget_stops_the_run_and_a_larger_one_lets_it_go_on() {
    let desk = Desk::new(pupil).with_tasks(20);
    for _ in 0..2 {
        desk.run(&format!("{RUN} --species solo --budget calls=7"))
            .fails("budget")
            .says("7 of 20 tasks done");
        assert_eq!(desk.mock.count(), 7);
    }
    desk.run(&format!("{RUN} --species solo --budget 1.50")).ok();
    assert_eq!(desk.mock.count(), 20);
}

#[test]
fn two_processes_keep_to_one_budget() {
    let desk = Desk::new(|call| pupil(call).after(Duration::from_millis(100))).with_tasks(40);
    let start = |out| {
        let words = format!(
            "run tasks.jsonl --config c.toml --species solo --state s.db --budget calls=50 -j 2 --out {out}"
        );
        desk.command(&words).spawn().unwrap()
    };
    let statuses = ["a", "b"].map(start).map(|child| Said::from(child).status);
    let answered = |out| {
        desk.lines(&format!("{out}/answers.jsonl")).iter().filter(|line| line["answer"].is_string()).count()
    };
    assert!(statuses.contains(&Some(1)));
    assert_eq!((desk.mock.count(), answered("a") + answered("b")), (50, 50));
}

#[test]
fn damaged_state_is_refused_and_left_alone() {
    let desk = Desk::new(pupil).with_tasks(4);
    desk.run("ask task-1 --config c.toml --state s.db").ok();
    let whole = fs::read(desk.path("s.db")).unwrap();
    desk.write("s.db", &whole[..whole.len() / 2]);
    for words in
        [&format!("{RUN} --state s.db"), "ask hello --config c.toml --state s.db", "report --state s.db"]
    {
        desk.run(words).fails("s.db: the saved state is damaged");
    }
    assert_eq!(
        (fs::read(desk.path("s.db")).unwrap().as_slice(), desk.mock.count()),
        (&whole[..whole.len() / 2], 1)
    );
}

#[test]
fn a_full_disk_is_an_error_and_loses_no_answer() {
    let desk = Desk::new(pupil).with_tasks(60);
    let run = format!("{RUN} --species solo -j 1");
    desk.program("sh")
        .args(["-c", &format!("ulimit -f 600; exec \"$0\" {run}"), BINARY])
        .said()
        .fails("disk is full");
    let early = desk.lines("out/answers.jsonl");
    desk.run(&run).ok();
    let all = desk.lines("out/answers.jsonl");
    assert!(
        early[0]["stopped"].is_null()
            && early.iter().all(|line| all.contains(line) || !line["stopped"].is_null())
    );
    assert_eq!(column(&all, "id"), ids(60));
    assert!(desk.mock.count() <= 61);
}
