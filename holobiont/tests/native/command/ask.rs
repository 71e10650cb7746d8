use std::fs::File;
use std::io::Read;

use serde_json::json;

use super::*;

#[test]
fn the_answer_alone_goes_to_standard_output() {
    let desk = Desk::new(pupil);
    let said = desk
        .run("ask what is task-3 --config c.toml --why")
        .ok()
        .says("[large, 1 call, 15 tokens, $0.000150]");
    assert_eq!(said.says("nothing is being learned").out, "1003\n");
    let call = &desk.mock.calls()[0];
    assert_eq!((call.prompt().as_str(), call.header("x-api-key")), ("what is task-3", Some(KEY)));
}

#[test]
fn the_task_may_come_from_standard_input() {
    let desk = Desk::new(pupil);
    desk.write("task.txt", "\u{feff}task-5\n");
    let mut ask = desk.command("ask --config c.toml --system Briefly");
    assert_eq!(ask.stdin(File::open(desk.path("task.txt")).unwrap()).said().ok().out, "1005\n");
    assert_eq!(
        (desk.mock.calls()[0].prompt(), desk.mock.calls()[0].system()),
        ("task-5".into(), "Briefly".into())
    );
    desk.run("ask --config c.toml").fails("`text` is empty");
}

#[test]
fn json_counts_every_draft_and_judge() {
    let desk = Desk::new(|_| Script::text("Score: 8/10"));
    desk.configure("[judges]\nmodels = ['large']\npanel = 1\naudit = false");
    let result = desk.run("ask task-1 --config c.toml --species aco --type code --json").ok().json();
    let facts = ["type", "species", "calls", "input_tokens", "output_tokens"].map(|key| &result[key]);
    assert_eq!(json!(facts), json!(["code", "aco", 5, 50, 25]));
    desk.run("ask task-1 --config c.toml --species ant").fails("there is no species named \"ant\"");
}

#[test]
fn a_stream_is_printed_as_it_comes_and_ctrl_c_ends_it() {
    let piece = json!({"choices": [{"index": 0, "delta": {"content": "So far"}}]});
    let desk = Desk::new(move |_| Script::sse([format!("data: {piece}\n\n")]).stay_open());
    desk.write("c.toml", desk.model("small", Protocol::OpenAi, 1.0));
    let mut child = desk.command("ask hello --config c.toml --stream").spawn().unwrap();
    let mut start = [0; 6];
    child.stdout.as_mut().unwrap().read_exact(&mut start).unwrap();
    interrupt(&child);
    assert_eq!((&start, Said::from(child).status), (b"So far", Some(130)));
}

#[test]
fn a_stream_that_breaks_ends_with_its_error() {
    let desk = Desk::new(|_| Script::text("one two three four").break_after(2));
    let said = desk.run("ask hello --config c.toml --stream").fails("model \"large\" failed");
    assert_eq!((said.out.trim(), desk.mock.count()), ("one two", 1));
}

#[test]
fn a_reply_cut_by_the_token_limit_is_a_named_failure() {
    let desk = Desk::new(|_| Script::text("It began").finish("length"));
    let result = desk.run("ask hello --config c.toml --json").fails("error:").json();
    assert_eq!(
        (&result["answer"], &result["stopped"]["code"]),
        (&json!("It began"), &json!("reply_truncated"))
    );
}

#[test]
fn model_text_cannot_act_on_a_terminal() {
    const HOSTILE: &str = "a\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}31m\u{202e}\0b";
    let desk = Desk::new(|call| match number(call) {
        1 => Script::error(400, "invalid_request_error", HOSTILE),
        _ => Script::text(HOSTILE),
    });
    desk.write_tasks([json!({"id": HOSTILE, "type": HOSTILE, "text": "task-0", "expected": "b"})]);
    let asks = ["task-0", "task-0 --stream", "task-0 --json", "task-1"]
        .map(|ask| format!("ask {ask} --config c.toml"));
    for words in asks.iter().map(String::as_str).chain([RUN, "report --state out/state.db"]) {
        let said = desk.run(words).says("title");
        let printed = said.out + &said.err;
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'), "{printed:?}");
    }
    assert_eq!(desk.run(&asks[2]).json()["answer"], HOSTILE);
    assert_eq!(desk.lines("out/answers.jsonl")[0]["answer"], HOSTILE);
}

#[test]
fn feedback_counts_once_and_shows_in_the_report() {
    let desk = Desk::new(pupil);
    let result = desk.run("ask task-1 --config c.toml --state s.db --json").ok().json();
    desk.run("report --state s.db").ok().says("Not learning").says("Spent in all: 1 call, 15 tokens");
    let feedback = |quality: &str| {
        desk.run(&format!("feedback {} {quality} --state s.db", result["id"].as_str().unwrap()))
    };
    feedback("NaN").fails("from 0 to 1");
    feedback("0.75").ok().says("Counted");
    feedback("0.1").ok().says("already");
    let report = desk.run("report --state s.db --json").ok().json();
    assert_eq!(json!([report["tasks"], report["quality"], report["learning"]]), json!([1, 0.75, true]));
    desk.run("feedback abc-9 1 --state s.db").fails("is unknown");
    desk.run("feedback t1 1 --state s.db").fails("result_id");
    desk.run("report --state other.db").fails("other.db: cannot open it");
    assert!(!desk.path("other.db").exists());
}

#[test]
fn a_real_local_model_answers_from_its_folder() {
    let model = holobiont::provider::local::LocalModel::named("smollm2-135m").unwrap();
    model.fetch().unwrap();
    let desk = Desk::new(pupil);
    desk.write("tasks.csv", "text,expected\nWhat is the capital of France?,Paris\n");
    std::fs::create_dir(desk.path("models")).unwrap();
    std::os::unix::fs::symlink(model.folder(), desk.path("models/tiny")).unwrap();
    desk.run("run tasks.csv --models models").ok().says("Answered 1 of 1 task: quality 1.00");
    assert!(desk.lines("results/tasks/answers.jsonl")[0]["answer"].as_str().unwrap().contains("Paris"));
    assert_eq!(desk.mock.count(), 0);
}
