//! `holobiont viz`: what goes into the page. `node/test/report.test.mjs` looks at it in a browser.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;

const PAGE: &str = "out/report.html";

fn unpack(page: &str, id: &str) -> Option<Value> {
    let (packed, _) = page.split_once(&format!(r#" id="{id}">"#))?.1.split_once('<')?;
    let bytes = STANDARD.decode(packed).unwrap();
    Some(serde_json::from_reader(flate2::read::ZlibDecoder::new(&*bytes)).unwrap())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

impl Desk {
    fn report(&self) -> Value {
        unpack(&self.read(PAGE), "report").unwrap()[1].take()
    }

    fn details(&self) -> Vec<Value> {
        let page = self.read(PAGE);
        let blocks = (0..).map_while(|block| unpack(&page, &format!("block-{block}")));
        blocks.flat_map(|block| list(&block).to_vec()).collect()
    }
}

fn close(a: &Value, b: f64) -> bool {
    (a.as_f64().unwrap() - b).abs() <= 1e-3 * b.abs()
}

#[test]
fn the_report_adds_up_to_the_run() {
    let desk = Desk::new(pupil).with_tasks(450);
    desk.run(RUN).ok().says("holobiont viz out");
    desk.run("viz out").ok().says("Report of 450 tasks: out/report.html");
    let (report, answers) = (desk.report(), desk.lines("out/answers.jsonl"));
    let sum = |key: &str| answers.iter().map(|line| line[key].as_f64().unwrap()).sum::<f64>();
    assert_eq!((&report["total"][0], &report["priced"]), (&json!(450), &json!(true)));
    assert!(close(&report["total"][2], sum("quality")) && close(&report["total"][4], sum("cost")));

    // Bins have merged twice, and each holds the tasks that ended in its stretch.
    assert_eq!((&report["width"], list(&report["bins"]).len()), (&json!(4), 113));
    for (place, bin) in list(&report["bins"]).iter().enumerate() {
        let own = answers.iter().filter(|line| (line["order"].as_u64().unwrap() - 1) / 4 == place as u64);
        let cost: f64 = list(&bin["cells"]).iter().map(|cell| cell[2][4].as_f64().unwrap()).sum();
        assert!(close(&json!(cost), own.map(|line| line["cost"].as_f64().unwrap()).sum()), "bin {place}");
    }

    let trails = &report["trails"];
    assert_eq!((&trails["at"][0], list(&trails["at"]).last().unwrap()), (&json!(0), &json!(450)));
    let files = [
        ("meta", "hard", "solo", "s-solo"),
        ("app", "0", "large", "large"),
        ("agent", "solo/answer", "large", "large"),
    ];
    for (scale, row, column, key) in files {
        let last = desk.json(&format!("out/tau-{scale}.json"))[row][key].as_f64().unwrap();
        let line = list(&trails[scale][row][column]);
        assert!(line.len() > 10 && close(line.last().unwrap(), last), "{scale}");
    }

    let (page, details) = (desk.read(PAGE), desk.details());
    assert!(unpack(&page, "block-1").is_some());
    for listed in list(&unpack(&page, "rows").unwrap()).iter().step_by(50) {
        let block = unpack(&page, &format!("block-{}", listed[1])).unwrap();
        assert_eq!(block[listed[2].as_u64().unwrap() as usize]["id"], listed[0][0]);
    }
    for (number, detail) in details.iter().enumerate() {
        let said = &detail["call_log"][0]["said"];
        assert!(said["messages"].to_string().contains(&format!("task-{number}.")), "{detail}");
    }
}

#[test]
fn each_attempt_has_its_own_text() {
    let desk = Desk::new(|call| match call.index {
        0 => Script::error(500, "server_error", "a hiccup"),
        index => Script::text(format!("reply {index}")),
    });
    desk.write_tasks([task(0)]);
    desk.run(&format!("{RUN} --species sso")).ok();
    desk.run("viz out/answers.jsonl").ok();
    let log = desk.details()[0]["call_log"].clone();
    let (failed, replied): (Vec<_>, Vec<_>) = list(&log).iter().partition(|call| !call["failure"].is_null());
    assert!(failed[0]["said"]["failure"].as_str().unwrap().contains("a hiccup"));
    assert_eq!(replied.len(), 7);
    for call in replied {
        let index: usize = call["said"]["reply"].as_str().unwrap()["reply ".len()..].parse().unwrap();
        assert_eq!(call["said"]["system"], desk.mock.calls()[index].system());
    }
}

#[test]
fn a_resumed_task_keeps_the_calls_of_its_earlier_life() {
    let desk = Desk::new(|call| {
        if call.index == 2 { Script::hang() } else { Script::text(format!("reply {}", call.index)) }
    });
    desk.write_tasks([task(0)]);
    let run = format!("{RUN} --species dbo");
    let child = desk.command(&run).spawn().unwrap();
    wait_until(|| desk.mock.count() == 3);
    interrupt(&child);
    assert_eq!(Said::from(child).status, Some(130));
    desk.run("viz out").ok().says("Report of 0 tasks");
    desk.write("out/calls.jsonl", desk.read("out/calls.jsonl") + "{\"fingerprint\":\"cut sh");

    desk.run(&run).ok();
    desk.run("viz out").ok();
    let log = desk.details()[0]["call_log"].clone();
    let replies: Vec<_> = list(&log).iter().filter_map(|call| call["said"]["reply"].as_str()).collect();
    assert_eq!(replies, ["reply 0", "reply 1", "reply 3", "reply 4", "reply 5"]);
}

#[test]
fn no_text_leaves_out_all_that_users_and_models_wrote() {
    let desk = Desk::new(|call| match number(call) {
        1 => Script::error(400, "invalid_request_error", "cannot take `secret`"),
        _ => Script::text("a secret reply"),
    });
    desk.write_tasks((0..3).map(
        |number| json!({"text": format!("secret task-{number}"), "system": "secret", "expected": "secret"}),
    ));
    desk.run(RUN);
    let all = || json!([desk.report(), unpack(&desk.read(PAGE), "rows"), desk.details()]).to_string();
    desk.run("viz out").ok();
    assert!(all().contains("cannot take `secret`") && all().contains("a secret reply"));
    assert!(!all().contains(KEY) && !desk.read("out/calls.jsonl").contains(KEY));
    desk.run("viz out --no-text").ok();
    assert!(!all().contains("secret"));
    assert_eq!((desk.details().len(), &desk.report()["failed"]), (3, &json!(1)));
}

#[test]
fn types_past_the_limit_are_summed_and_the_commonest_are_charted() {
    let desk = Desk::new(pupil).with_tasks(1);
    desk.run(RUN).ok();
    let line = desk.lines("out/answers.jsonl").remove(0);
    let lines = (0..1000).map(|number| {
        let mut line = line.clone();
        line["type"] = json!(format!("type {}", number.min(900)));
        format!("{line}\n")
    });
    desk.write("out/answers.jsonl", lines.collect::<String>());
    desk.run("viz out").ok();
    let report = desk.report();
    let types = list(&report["types"]);
    assert_eq!(
        (types.len(), &types[0]["name"], &types[300]["name"]),
        (301, &json!("type 900"), &json!("(others)"))
    );
    assert_eq!(types.iter().map(|of| of["swarms"][0][1][0].as_u64().unwrap()).sum::<u64>(), 1000);
}

#[test]
fn what_is_no_run_is_refused_and_nothing_is_overwritten() {
    let desk = Desk::new(pupil).with_tasks(3);
    desk.run("viz out").fails("cannot read out");
    desk.run("viz .").fails("has no answers.jsonl");
    desk.run("viz tasks.jsonl").fails("name the folder");
    desk.run(RUN).ok();
    desk.run("viz .").fails("name one of them:\n  ./out");
    let answers = desk.read("out/answers.jsonl");
    desk.run("viz out --out out/answers.jsonl").fails("is not a report");
    assert_eq!(desk.read("out/answers.jsonl"), answers);

    desk.write("out/answers.jsonl", answers.replace('\n', "\r\n\r\n") + &answers[..50]);
    for name in ["calls", "history", "trace"] {
        fs::remove_file(desk.path(&format!("out/{name}.jsonl"))).unwrap();
    }
    desk.run("viz out").ok().says("Report of 3 tasks").says("has no calls.jsonl");
    desk.write("out/answers.jsonl", answers + "{}\n");
    desk.run("viz out").fails("answers.jsonl:4: this is not a line that `run` wrote");
    assert_eq!(desk.details().len(), 3);

    desk.run(&format!("{RUN} --fresh")).ok();
    assert!(desk.path("out/earlier/1/report.html").exists() && !desk.path(PAGE).exists());
}
