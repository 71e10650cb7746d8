//! Feedback, explanations, metrics, spans and the description.

use super::*;

const PAGE: &str = include_str!("../../../../../docs/serve.md");

#[test]
fn feedback_moves_traffic_to_the_model_that_earns_it() {
    let desk = Desk::new(|call| Script::text(call.model.clone()));
    desk.configure("compete = ['solo']");
    let server = desk.serve("");
    let mut models = Vec::new();
    for _ in 0..60 {
        let answer = server.post(MESSAGES, hello()).header("x-holobiont-type", "greeting").heard().ok();
        let quality = f64::from(answer["model"] == "small");
        server.post("/v1/feedback", json!({"id": answer["id"], "quality": quality})).heard().ok();
        assert_eq!(answer["holobiont"]["type"], "greeting");
        models.push(answer["model"].clone());
    }
    assert!(
        models[0] == "large" && models[40..].iter().filter(|model| **model == "small").count() >= 17,
        "{models:?}"
    );
    server.post("/v1/feedback", json!({"id": "1-1", "quality": 1})).heard().refused(404, "unknown");
    server.post("/v1/feedback", json!({"id": "1-1", "quality": 5})).heard().refused(400, "from 0 to 1");
    server.post("/v1/feedback", json!({"id": "1-1", "quality": "good"})).heard().refused(400, "`quality`");
}

#[test]
fn a_response_is_explained_and_takes_feedback_after_a_restart_with_no_text_kept() {
    let desk = Desk::new(|_| Script::text("swordfish"));
    let server = desk.serve("--state colony.db");
    let secret = json!({"messages": [{"role": "user", "content": "swordfish"}]});
    let id = server.post(CHAT, ask("holobiont", secret)).heard().ok()["id"].take();
    let path = format!("/v1/decisions/{}", id.as_str().unwrap());
    let before = server.get(&path).heard().ok();
    assert!(before["explanation"].as_str().unwrap().starts_with("Chose large because"));
    server.stop();
    let server = desk.serve("--state colony.db");
    assert_eq!(server.get(&path).heard().ok(), before);
    assert_eq!(server.post("/v1/feedback", json!({"id": id, "quality": 1})).heard().ok()["counted"], true);
    for file in ["colony.db", "colony.db.decisions"] {
        assert!(!String::from_utf8_lossy(&fs::read(desk.path(file)).unwrap()).contains("swordfish"));
    }
}

#[test]
fn metrics_count_and_readiness_follows_the_models() {
    let desk =
        Desk::new(
            |call| if call.index == 0 { Script::text("ok") } else { Script::error(402, "", "no balance") },
        );
    let server = desk.serve("");
    server.post(CHAT, hello()).heard().ok();
    server.get("/ready").heard().ok();
    server.post(CHAT, hello()).heard().refused(502, "no balance");
    server.get("/ready").heard().refused(503, "set aside");
    server.get("/health").heard().ok();
    let metrics = server.get("/metrics").heard().text;
    for line in [
        r#"holobiont_responses_total{api="openai",status="502"} 1"#,
        r#"holobiont_calls_total{model="small",result="quota"} 1"#,
        r#"holobiont_input_tokens_total{key="",model="large"} 10"#,
        r#"holobiont_model_up{model="large"} 0"#,
        "holobiont_request_duration_seconds_count 2",
    ] {
        assert!(metrics.lines().any(|written| written == line), "{line} in\n{metrics}");
    }
    for name in metrics.lines().filter_map(|line| line.strip_prefix("# TYPE holobiont_")?.split(' ').next()) {
        assert!(PAGE.contains(&format!("`{name}")), "serve.md lacks {name}");
    }
}

#[test]
fn spans_join_the_callers_trace_and_hold_text_only_on_request() {
    for (option, has_text) in [("", false), ("--trace-text", true)] {
        let (desk, collector) = (
            Desk::new(|_| Script::text("swordfish")),
            Mock::start(|_| Script::raw(200, "application/x-protobuf", [""])),
        );
        let mut command = desk.serving(option);
        command
            .env("OTEL_EXPORTER_OTLP_ENDPOINT", collector.base_url(Protocol::Anthropic))
            .env("NO_PROXY", "127.0.0.1");
        let server = Server::start(&mut command);
        // The bytes of these ids are letters, so they can be found in the binary body.
        let parent = format!("00-{}-{}-01", "54".repeat(16), "50".repeat(8));
        let secret = json!({"messages": [{"role": "user", "content": "marlin"}]});
        server.post(CHAT, ask("aco:small", secret)).header("traceparent", parent).heard().ok();
        server.stop();
        let sent: String = collector.calls().into_iter().map(|call| call.raw).collect();
        assert_eq!(
            [&*"T".repeat(16), "chat small", "gen_ai.usage.output_tokens"]
                .map(|part| sent.matches(part).count()),
            [5, 4, 5]
        );
        assert_eq!([sent.contains("swordfish"), sent.contains("marlin")], [has_text; 2]);
    }
}

#[test]
fn the_network_is_taught_consulted_and_saved() {
    let desk = Desk::new(|_| Script::text("billing"));
    desk.configure("[intuition]\nteacher = 'small'");
    let server = desk.serve_with_keys("");
    let lesson = json!({"text": "my card was declined at the till", "type": "payments"});
    server.post("/v1/teach", lesson).bearer_auth(ADMIN).heard().ok();
    let subject = json!({"text": "my card was charged twice"});
    let heard = server.post("/v1/contemplate", &subject).bearer_auth(BO).heard();
    assert!(!heard.text.contains("till"), "{}", heard.text);
    assert_eq!(heard.ok()["label"], "billing");
    assert_eq!(server.get("/v1/status").bearer_auth(BO).heard().ok()["accounts"]["bo"]["spent"]["calls"], 1);
    assert!(server.post("/v1/metacontemplate", subject).bearer_auth(BO).heard().ok()["rounds"].is_array());

    let saved = |query: &str| {
        server.get(&format!("/v1/checkpoint{query}")).bearer_auth(ADMIN).send().unwrap().bytes().unwrap()
    };
    assert_eq!(holobiont::intuition::Intuition::load(&saved("?of=intuition")).unwrap().labels().len(), 2);
    let config = holobiont::Config::new([holobiont::Model::new("small")]);
    assert!(holobiont::core::Colony::load(config, 1, &saved("")).unwrap().status().spent.calls > 0);
}

#[test]
fn the_description_is_whole_and_the_manual_has_every_route_and_option() {
    let desk = Desk::new(pupil);
    let server = desk.serve("");
    let heard = server.get("/openapi.json").heard();
    let references: Vec<String> = heard
        .text
        .split(r##""$ref":"#"##)
        .skip(1)
        .map(|rest| rest[..rest.find('"').unwrap()].into())
        .collect();
    let document = heard.ok();
    assert!(references.len() > 20 && references.iter().all(|pointer| document.pointer(pointer).is_some()));
    for path in document["paths"].as_object().unwrap().keys() {
        assert!(PAGE.contains(&format!("{path}`")), "serve.md lacks {path}");
    }
    let help = desk.run("serve --help").ok().says("Examples:\n  holobiont serve").out;
    let own = help.split_once("Colony:").unwrap().0;
    for option in own.split([' ', '[', '\n']).filter(|word| word.starts_with("--") && *word != "--help") {
        assert!(PAGE.contains(option), "serve.md lacks {option}");
    }
    let keys = PAGE.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    desk.write("keys.toml", keys);
    let mut command = desk.serving("--keys keys.toml --state colony.db");
    Server::start(command.env("SHOP_KEY", ANA).env("PROMETHEUS_KEY", BO))
        .post(CHAT, hello())
        .bearer_auth(ANA)
        .heard()
        .ok();
}
