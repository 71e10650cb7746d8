use super::*;

fn ask(desk: &Desk, check: &str) -> Said {
    desk.command("ask task-1 --config c.toml --json --check-timeout 20 --check").arg(check).said()
}

#[test]
fn the_exit_status_or_a_printed_number_is_the_score() {
    let desk = Desk::new(pupil);
    let cases = [
        ("grep -q 1001", 1.0),
        ("grep 1001", 1.0),
        ("grep -q 7", 0.0),
        ("echo thinking; echo ' 0.25 '", 0.25),
        ("echo 1; exit 3", 0.0),
        ("echo False", 0.0),
        ("echo 0,5", 0.5),
        ("yes | head -c 5000000; sleep 600 & echo 0.5", 0.5),
    ];
    for (check, quality) in cases {
        assert_eq!(ask(&desk, check).ok().json()["quality"], quality, "{check}");
    }
}

#[test]
fn a_check_that_cannot_score_is_an_error_and_no_zero() {
    let desk = Desk::new(pupil);
    for (check, cause) in
        [("no-such-checker", "was not found"), ("./c.toml", "not executable"), ("echo (", "--check")]
    {
        ask(&desk, check).fails(cause);
    }
    assert_eq!(desk.mock.count(), 0);
    let cases = [
        ("cat | no-such-checker", "could not run"),
        ("grep -f missing.txt", "missing.txt"),
        ("echo 7", "from 0 to 1"),
        ("echo nan", "from 0 to 1"),
        ("kill -9 $$", "signal"),
    ];
    for (check, cause) in cases {
        let result = ask(&desk, check).fails(cause).json();
        assert_eq!((&result["quality"], &result["answer"]), (&Value::Null, &json!("1001")), "{check}");
    }
}

#[test]
fn a_slow_check_is_ended_with_all_that_it_started() {
    let desk = Desk::new(pupil);
    let mut ask = desk.command("ask task-1 --config c.toml --check-timeout 1 --check");
    ask.arg("(sleep 2; touch survived) & wait").said().fails("--check-timeout");
    std::thread::sleep(Duration::from_millis(1500));
    assert!(!desk.path("survived").exists());
}

#[test]
fn the_answer_and_the_task_stay_data_and_keys_stay_behind() {
    const SLY: &str = "'; touch hacked; $(touch hacked) `touch hacked`";
    let desk = Desk::new(|_| Script::text(SLY));
    desk.write_tasks([json!({"id": "a", "type": "code", "text": SLY, "expected": 5})]);
    let check = r#"cat > answer; env > env; cp "$HOLOBIONT_TASK" task.json"#;
    let mut run = desk.command(RUN);
    run.args(["--check", check]).env("OPENAI_API_KEY", "another-secret").env("COPY", KEY).said().ok();
    let env = desk.read("env");
    assert_eq!(desk.read("answer"), SLY);
    for variable in ["ID=a", "TYPE=code", "EXPECTED=5", &format!("TEXT={SLY}")] {
        assert!(env.contains(&format!("HOLOBIONT_{variable}\n")), "{variable}");
    }
    assert!(!env.contains(KEY) && !env.contains("another-secret") && !desk.path("hacked").exists());
    assert_eq!(desk.json("task.json")["text"], SLY);
}

#[test]
fn a_broken_check_stops_the_run_and_its_answers_are_not_paid_again() {
    let desk = Desk::new(pupil).with_tasks(40);
    let run = || {
        desk.command(RUN).args(["--species", "solo", "-j", "2", "--check", "grep -q -f wanted.txt"]).said()
    };
    run().fails("wanted.txt");
    assert!(desk.mock.count() < 10);
    desk.write("wanted.txt", "100\n");
    run().ok();
    assert_eq!((desk.mock.count(), column(&desk.lines("out/answers.jsonl"), "id")), (40, ids(40)));
}

#[test]
fn a_check_of_the_expected_answer_needs_one() {
    ask(&Desk::new(pupil), "grep -qF -- \"$HOLOBIONT_EXPECTED\"").fails("has no `expected`");
}
