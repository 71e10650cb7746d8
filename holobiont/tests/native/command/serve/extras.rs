//! What the server does not understand arrives untouched, or is refused by name.

use super::*;

fn said(content: Value) -> Value {
    json!({"messages": [{"role": "user", "content": content}]})
}

#[test]
fn an_unknown_field_goes_to_one_call_on_a_model_of_its_protocol() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve("");
    let body = hello().to_string().replacen('{', r#"{"x_new":{"b":1.50,"a":[2e3]},"#, 1);
    for (path, model, other) in [(CHAT, "small", "large"), (MESSAGES, "large", "small")] {
        assert_eq!(server.post(path, &body).heard().ok()["model"], model);
        assert!(desk.mock.calls().pop().unwrap().raw.contains(r#""x_new":{"b":1.50,"a":[2e3]}"#));
        for name in [other, "sso"] {
            server.post(path, ask(name, json!({"x_new": 1, "top_p": 0.5}))).heard().refused(400, "`x_new`");
        }
    }
    assert_eq!(desk.mock.count(), 2);
}

#[test]
fn defaults_and_hints_leave_the_colony_free() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve("");
    let usual = json!({"n": 1, "top_p": 1.0, "frequency_penalty": 0, "seed": null, "user": "u7"});
    assert_eq!(server.post(CHAT, ask("aco:small", usual)).heard().ok()["holobiont"]["calls"], 4);
    assert_eq!(desk.last_body()["user"], "u7");

    let cached = json!([{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]);
    let request =
        |model| ask(model, json!({"system": cached, "messages": [{"role": "user", "content": cached}]}));
    server.post(MESSAGES, request("aco:large")).header("anthropic-beta", "one, two").heard().ok();
    let call = desk.mock.calls().pop().unwrap();
    assert_eq!((&call.body["system"][0], &call.body["messages"][0]["content"][0]), (&cached[0], &cached[0]));
    let joiner = &holobiont::Species::built_in()[3].stages[1];
    assert!(call.body["system"][1]["text"].as_str().unwrap().starts_with(&*joiner.prompt));
    assert_eq!((call.header("anthropic-beta"), call.body.get("betas")), (Some("one,two"), None));
    server.post(MESSAGES, request("small")).heard().ok();
    assert_eq!(desk.mock.calls().pop().unwrap().system(), "Be brief.");
}

#[test]
fn images_and_common_settings_cross_between_the_protocols() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve("");
    let text = json!({"type": "text", "text": "What is this?"});
    let parts = json!([text, {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]);
    let blocks = json!([text, {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}]);
    for (path, content) in [(CHAT, &parts), (MESSAGES, &blocks)] {
        for (model, arrived) in [("small", &parts), ("large", &blocks)] {
            server.post(path, ask(model, said(content.clone()))).heard().ok();
            assert_eq!(desk.last_body()["messages"][0]["content"], *arrived);
        }
        server.post(path, ask("vote", said(content.clone()))).heard().refused(400, "`image");
    }
    let audio = json!([{"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}]);
    server.post(CHAT, ask("large", said(audio.clone()))).heard().refused(400, "`input_audio`");
    server.post(CHAT, ask("holobiont", said(audio.clone()))).heard().ok();
    assert_eq!(desk.last_body()["messages"][0]["content"], audio);

    let tools = json!([{"type": "function", "function": {"name": "f"}}]);
    let settings = json!({"top_p": 0.5, "stop": "END", "tools": tools, "tool_choice": "required", "parallel_tool_calls": false});
    server.post(CHAT, ask("large", settings)).heard().ok();
    let body = desk.last_body();
    assert_eq!((&body["top_p"], &body["stop_sequences"]), (&json!(0.5), &json!(["END"])));
    assert_eq!(body["tool_choice"], json!({"type": "any", "disable_parallel_tool_use": true}));
}

#[test]
fn what_a_model_adds_to_its_answer_comes_back() {
    let logprobs = json!({"content": [{"token": "ok", "logprob": -0.5}]});
    let thought = json!({"type": "thinking", "thinking": "Hm.", "signature": "sig"});
    let (given, thinking) = (logprobs.clone(), thought.clone());
    let desk = Desk::new(move |call| match (call.protocol, call.stream) {
        (Protocol::OpenAi, stream) => {
            let part = if stream { "delta" } else { "message" };
            let choice = json!({part: {"content": "ok", "reasoning_content": "Hm."}, "logprobs": given, "finish_reason": "stop"});
            let body = json!({"choices": [choice]});
            if stream { Script::events(&[body]) } else { Script::json(body) }
        }
        (Protocol::Anthropic, false) => Script::json(
            json!({"content": [thinking, {"type": "text", "text": "ok"}], "stop_reason": "stop_sequence", "stop_sequence": "END"}),
        ),
        (Protocol::Anthropic, true) => Script::events(&[
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Well."}}),
            json!({"type": "content_block_start", "index": 1, "content_block": {"type": "thinking", "thinking": ""}}),
            json!({"type": "content_block_delta", "index": 1, "delta": {"type": "thinking_delta", "thinking": "Hm."}}),
            json!({"type": "content_block_delta", "index": 2, "delta": {"type": "text_delta", "text": "ok"}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
        ]),
    });
    let server = desk.serve("");
    let choice =
        server.post(CHAT, ask("holobiont", json!({"logprobs": true}))).heard().ok()["choices"][0].take();
    assert_eq!((&choice["logprobs"], &choice["message"]["reasoning_content"]), (&logprobs, &json!("Hm.")));
    let events =
        server.post(CHAT, ask("holobiont", json!({"logprobs": true, "stream": true}))).heard().events();
    assert_eq!((picked(&events, "/choices/0/logprobs"), &*streamed_text(&events)), (vec![logprobs], "ok"));

    let message =
        server.post(MESSAGES, ask("holobiont", json!({"thinking": {"type": "adaptive"}}))).heard().ok();
    assert_eq!((&message["content"][0], &message["stop_sequence"]), (&thought, &json!("END")));
    let events = server.post(MESSAGES, ask("large", json!({"stream": true}))).heard().events();
    assert_eq!(picked(&events, "/content_block/type"), ["text", "thinking", "text"]);
    assert_eq!(picked(&events, "/delta/thinking"), ["Hm."]);
}

#[test]
fn a_request_cannot_undo_what_the_config_sends() {
    let desk = Desk::new(|_| Script::text("ok"));
    desk.write("c.toml", desk.model("small", Protocol::OpenAi, 1.0) + "extra = { service_tier = 'flex' }");
    let server = desk.serve("");
    server
        .post(CHAT, ask("small", json!({"service_tier": "priority"})))
        .heard()
        .refused(400, "`service_tier`");
    server.post(CHAT, ask("small", json!({"service_tier": "flex"}))).heard().ok();
    assert_eq!(desk.mock.count(), 1);
}

#[test]
fn what_a_model_refuses_is_neither_dropped_nor_held_against_it() {
    let desk = Desk::new(|call| match &call.body {
        body if body["output_config"].is_object() => Script::error(400, "", "output_config is not supported"),
        body if body["audio"].is_object() => Script::error(404, "", "no endpoints support audio"),
        _ => Script::text("ok"),
    });
    let server = desk.serve("");
    let effort = ask("large", json!({"output_config": {"effort": "low"}}));
    server.post(MESSAGES, effort).heard().refused(400, "output_config");
    server.post(CHAT, ask("small", json!({"audio": {}}))).heard().refused(400, "audio");
    server.post(CHAT, ask("small", Value::Null)).heard().ok();
    assert_eq!(desk.mock.count(), 3);
}

#[test]
fn what_the_providers_take_as_ordinary_reaches_a_model_of_the_other_protocol() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve("");
    let alone = json!([{"role": "system", "content": "Name a fish."}]);
    let more = json!({"messages": alone, "service_tier": "auto", "top_logprobs": 0});
    server.post(CHAT, ask("large", more)).heard().ok();
    assert_eq!(desk.last_body()["messages"][0]["content"][0]["text"], "Name a fish.");

    let call = json!({"type": "tool_use", "id": "t", "name": "f", "input": {}, "caller": {"type": "direct"}});
    let result = json!({"type": "tool_result", "tool_use_id": "t", "content": "1"});
    let turns = json!([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": [call]},
                       {"role": "user", "content": [result]}]);
    server.post(MESSAGES, format!("{:#}", ask("small", json!({"messages": turns})))).heard().ok();
    assert_eq!(desk.last_body()["messages"][2]["tool_call_id"], "t");
}
