//! The paper's config in, and the paper's files out.

use std::collections::BTreeSet;

use super::*;

fn keys(value: &Value) -> BTreeSet<&str> {
    value.as_object().unwrap().keys().map(String::as_str).collect()
}

fn set(words: &str) -> BTreeSet<&str> {
    words.split_whitespace().collect()
}

fn desk(change: impl FnOnce(&mut Value)) -> Desk {
    let desk =
        Desk::new(|call| Script::text(if call.model == "critic" { "Score: 8/10" } else { "An answer." }));
    let url = desk.mock.base_url(Protocol::Anthropic);
    let mut config = json!({
        "runId": "smoke",
        "provider": {"baseURL": url, "authToken": KEY, "model": "writer", "maxTokens": 600},
        "judge": {"baseURL": url, "authToken": KEY, "model": "critic", "maxTokens": 300, "panelSize": 3},
        "routing": {"rho": 0.1, "alpha": 1, "beta": 2, "initialTau": 0.3, "nonNicheTau": 0.1, "tauDeltaFactor": 0.3},
        "experiment": {"interTaskDelayMs": 0},
        "output": {"dir": "./papers"},
    });
    change(&mut config);
    desk.write("config.json", config.to_string());
    desk
}

fn write_tasks(desk: &Desk, count: usize) {
    let types = ["code", "data", "design", "security"];
    desk.write_tasks(
        (0..count).map(|n| json!({"id": format!("t{n}"), "type": types[n % 4], "text": format!("task-{n}")})),
    );
}

#[test]
fn one_task_gives_the_trails_worked_by_hand() {
    let desk = desk(|_| ());
    write_tasks(&desk, 1);
    desk.run("run tasks.jsonl --config config.json").ok();
    let record = &desk.json("papers/smoke/quality.json")[0];
    let winner = record["species"].as_str().unwrap();
    assert_eq!(
        record,
        &json!({"taskId": "t0", "taskType": "code", "species": winner, "quality": 0.8, "judges": [0.8, 0.8, 0.8]})
    );
    let row = &desk.json("papers/smoke/tau-meta.json")["code"];
    assert_eq!(keys(row), set("s-aco s-abc s-fa s-sso s-dbo"));
    for (species, tau) in [("s-aco", 0.27), ("s-abc", 0.27), ("s-sso", 0.27), ("s-fa", 0.09), ("s-dbo", 0.09)]
    {
        let tau = if species == winner { tau + 0.12 } else { tau };
        assert!((row[species].as_f64().unwrap() - tau).abs() < 1e-9, "{row}");
    }
    for call in desk.mock.calls() {
        assert_eq!(call.body["max_tokens"], if call.model == "critic" { 300 } else { 600 });
        assert_eq!(call.header("authorization"), Some(&*format!("Bearer {KEY}")));
        assert!(call.body.get("thinking").is_none());
    }
}

#[test]
fn the_papers_files_have_its_names_and_keys() {
    let desk = desk(|_| ());
    write_tasks(&desk, 40);
    desk.run("run tasks.jsonl --config config.json").ok();

    let summary = desk.json("papers/smoke/summary.json");
    let top = "runId totals qualityByType ssiByType ssiByTypeExcludingTieBreak tieBreakRate earlyTieBreakRate \
               lateTieBreakRate finalTauMeta fitnessRecords fossilCount lifecyclePhase";
    let totals = "tasksRun generationTokens avgTokensPerTask avgLatencyMsPerTask heartbeatCount queenKilled";
    assert_eq!((keys(&summary), keys(&summary["totals"])), (set(top), set(totals)));
    assert_eq!(keys(&summary["qualityByType"]["code"]), set("avg best n"));
    let written = 15 * desk.mock.calls().iter().filter(|call| call.model == "writer").count();
    let specialised = json!({"code": 1.0, "data": 1.0, "design": 1.0, "security": 1.0});
    let facts = [
        ("/runId", json!("smoke")),
        ("/totals/tasksRun", json!(40)),
        ("/totals/generationTokens", json!(written)),
        ("/totals/avgTokensPerTask", json!(written as f64 / 40.0)),
        ("/totals/queenKilled", json!(false)),
        ("/qualityByType/data/n", json!(10)),
        ("/qualityByType/data/best", json!(0.8)),
        ("/ssiByType", specialised.clone()),
        ("/ssiByTypeExcludingTieBreak", specialised),
        ("/tieBreakRate", json!(0.1)),
        ("/earlyTieBreakRate", json!(0.2)),
        ("/lateTieBreakRate", json!(0.0)),
        ("/finalTauMeta", desk.json("papers/smoke/tau-meta.json")),
        ("/fitnessRecords", json!(40)),
        ("/fossilCount", json!(40)),
    ];
    for (path, value) in facts {
        assert_eq!(summary.pointer(path), Some(&value), "{path}");
    }
    for scale in ["app", "agent"] {
        assert!(!keys(&desk.json(&format!("papers/smoke/tau-{scale}.json"))).is_empty());
    }

    let trace = desk.lines("papers/smoke/trace.jsonl");
    for (seq, event) in trace.iter().enumerate() {
        assert_eq!(keys(event), set("seq ts runId taskId kind payload"));
        assert_eq!((&event["seq"], &event["runId"]), (&json!(seq), &json!("smoke")));
        assert!(
            event["payload"]["species"].as_str().is_none_or(|species| species.starts_with("s-")),
            "{event}"
        );
    }
    let of_one_task =
        trace.iter().filter(|event| event["taskId"] == "t5").map(|event| event["kind"].as_str().unwrap());
    let kinds = "task-start task-end meta-routing signal-deposit eq1-evaporation eq3-aggregation eq4-bias \
                 species-orchestrate judge-score engram-write fossil-record phase";
    assert_eq!(&set(kinds) - &of_one_task.collect(), set(""));
    assert!(!desk.read("papers/smoke/trace.jsonl").contains("An answer"));
}

#[test]
fn the_papers_form_may_name_another_policy() {
    let desk = desk(|config| config["routing"]["policy"] = json!("adaptive"));
    let shown = desk.run("config show config.json --json").ok().json();
    assert_eq!(
        json!([shown["routing"]["policy"], shown["models"]["judge"]["answers"]]),
        json!(["adaptive", false])
    );
}

#[test]
fn the_queen_can_be_killed_and_tasks_spaced_out() {
    let desk = desk(|config| config["experiment"] = json!({"interTaskDelayMs": 200, "killQueenAfter": 3}));
    write_tasks(&desk, 3);
    desk.run("run tasks.jsonl --config config.json").ok();
    let trace = desk.lines("papers/smoke/trace.jsonl");
    assert!(column(&trace, "kind").contains(&"queen-death-injected".to_owned()));
    assert_eq!(desk.json("papers/smoke/summary.json")["totals"]["queenKilled"], true);
    let starts: Vec<_> = trace.iter().filter(|event| event["kind"] == "task-start").collect();
    assert!(starts[2]["ts"].as_u64().unwrap() - starts[0]["ts"].as_u64().unwrap() >= 200);
}
