use super::*;

fn winner(said: &Said, task_type: &str) -> String {
    let line = said.out.lines().find(|line| line.starts_with(task_type)).unwrap();
    line.split_whitespace().nth(2).unwrap().to_owned()
}

#[test]
fn a_run_learns_which_model_each_type_needs() {
    let desk = Desk::new(pupil).with_tasks(160);
    desk.configure("compete = ['solo']");
    let said = desk.run("run tasks.jsonl --config c.toml -j 1").ok().says("Learning: ").says("[160/160]");
    assert_eq!([winner(&said, "easy"), winner(&said, "hard")], ["small", "large"], "{}", said.out);
    let answers = desk.lines("results/tasks/answers.jsonl");
    assert_eq!(column(&answers, "id"), ids(160));
    assert!(answers.iter().all(|line| (line["answer"] == line["expected"]) == (line["quality"] == 1.0)));
    assert!(
        !String::from_utf8_lossy(&fs::read(desk.path("results/tasks/state.db")).unwrap()).contains("theorem")
    );
}

#[test]
fn a_state_carries_what_was_learned_to_the_next_run() {
    let desk = Desk::new(pupil).with_tasks(160);
    desk.configure("compete = ['solo']");
    desk.run(&format!("{RUN} --state s.db -j 1")).ok();
    desk.write_tasks([200, 201].map(task));
    desk.run("run tasks.jsonl --config c.toml --state s.db --out next --freeze").ok().says("Frozen");
    assert_eq!(column(&desk.lines("next/answers.jsonl"), "model"), ["small", "large"]);
    desk.run("report --state s.db").ok().says("162 tasks");
}

#[test]
fn a_warm_start_counts_once() {
    let desk = Desk::new(pupil).with_tasks(1);
    let line = json!({"type": "easy", "outcomes": {"small": {"quality": 1, "cost": 1e-5}, "large": {"quality": 0, "cost": 1e-4}}});
    desk.write("log.jsonl", format!("{line}\n").repeat(30));
    let ask = "ask task-0 --type easy --config c.toml --warm-start log.jsonl --state s.db --freeze --json";
    assert_eq!(desk.run(ask).ok().json()["model"], "small");
    desk.run(ask).ok().says("--warm-start is left out");
}

#[test]
fn a_baseline_is_reported_against() {
    let desk = Desk::new(pupil).with_tasks(20);
    desk.run(&format!("{RUN} --baseline large")).ok().says("Against large").says("quality 1.00");
    desk.run(&format!("{RUN} --baseline huge")).fails("huge");
}

#[test]
fn a_run_with_nothing_to_score_by_says_so() {
    let desk = Desk::new(pupil);
    desk.write("tasks.jsonl", "{\"text\": \"same\"}\n{\"text\": \"same\"}\n");
    desk.run(RUN).ok().says("Not learning");
    assert_eq!(column(&desk.lines("out/answers.jsonl"), "id"), ["1", "2"]);
}

#[test]
fn one_seed_and_one_task_at_a_time_repeat_a_run() {
    let desk = Desk::new(pupil).with_tasks(24);
    let swarms = |out: &str, seed: u64| {
        desk.run(&format!("run tasks.jsonl --config c.toml --policy paper -j 1 --seed {seed} --out {out}"))
            .ok();
        column(&desk.lines(&format!("{out}/answers.jsonl")), "swarm")
    };
    let first = swarms("a", 1);
    assert!(first == swarms("b", 1) && first != swarms("c", 2));
}

#[test]
fn each_type_starts_with_a_few_tasks_at_once() {
    let desk = Desk::new(|_| Script::hang()).with_tasks(100);
    let child = desk.command(RUN).spawn().unwrap();
    wait_until(|| desk.mock.count() >= 8);
    desk.run(RUN).fails("another run is using out");
    assert_eq!(desk.mock.count(), 8);
    interrupt(&child);
    assert_eq!(Said::from(child).status, Some(130));
}

#[test]
fn a_finished_run_is_not_paid_again_and_never_destroyed() {
    let desk = Desk::new(pupil).with_tasks(6);
    let run = format!("{RUN} --species solo");
    desk.write("out/summary.json", "another program's");
    desk.run(&run).ok().says("earlier/1");
    let (answers, summary) = (desk.read("out/answers.jsonl"), desk.read("out/summary.json"));
    desk.run(&format!("{run} --budget 3 -j 2")).ok().says("already").says("Answered 6 of 6");
    assert_eq!(
        (desk.read("out/answers.jsonl"), desk.read("out/summary.json"), desk.mock.count()),
        (answers.clone(), summary, 6)
    );

    desk.run(&format!("{run} --fresh")).ok().says("earlier/2");
    desk.run(&format!("{RUN} --species aco")).ok().says("settings have changed");
    desk.write_tasks([task(50)]);
    desk.run(&format!("{RUN} --species aco")).ok().says("other tasks");
    assert_eq!(desk.mock.count(), 6 + 6 + 24 + 4);
    assert_eq!(
        (desk.read("out/earlier/1/summary.json"), desk.read("out/earlier/2/answers.jsonl")),
        ("another program's".into(), answers)
    );
    assert_eq!(column(&desk.lines("out/earlier/4/answers.jsonl"), "species"), ["aco"; 6]);
}

#[test]
fn after_an_edit_only_new_and_changed_tasks_are_run() {
    let desk = Desk::new(pupil);
    desk.write("tasks.csv", "text\ntask-1\ntask-2\ntask-3\n");
    let run = "run tasks.csv --config c.toml --out out";
    desk.run(run).ok();
    desk.write("tasks.csv", "text\ntask-0\ntask-1\ntask-22\ntask-3\n");
    desk.run(run).ok().says("2 answered, 2 to go").says("superseded.jsonl");
    let answers = desk.lines("out/answers.jsonl");
    assert_eq!(
        [column(&answers, "id"), column(&answers, "answer")],
        [["1", "2", "3", "4"], ["1000", "1001", "1022", "1003"]]
    );
    assert_eq!(
        (column(&desk.lines("out/superseded.jsonl"), "answer"), desk.mock.count()),
        (vec!["1002".to_owned()], 5)
    );
}

#[test]
fn a_budget_that_could_not_be_kept_is_refused_before_anything_is_spent() {
    let desk = Desk::new(pupil).with_tasks(2);
    desk.run("run tasks.jsonl --config c.toml --budget 5,50").fails("more than one amount");
    desk.run("run tasks.jsonl --config c.toml --budget cost=5,per=day").fails("needs --state");
}

#[test]
fn a_table_inside_a_task_is_not_taken_for_the_header() {
    let desk = Desk::new(pupil);
    desk.write("t.csv", "text\nWhat is 6x7?\nWhat is 40+2?\n\"Clean this table:\nid,text\n1,a\n2,b\"\n");
    assert!(desk.run("run t.csv --config c.toml --dry-run").ok().out.starts_with("3 tasks"));
}
