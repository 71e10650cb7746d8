//! Both protocols, in front of models of both.

use super::*;

#[test]
fn each_protocol_reaches_each_model_plain_and_streamed() {
    let desk = Desk::new(|call| Script::text(format!("I am \"{}\".", call.model)));
    let server = desk.serve("");
    for model in ["small", "large"] {
        let said = format!("I am \"{model}\".");
        let turns = json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]);
        let completion = server.post(CHAT, ask(model, json!({"messages": turns}))).heard().ok();
        assert_eq!(completion["choices"][0]["message"]["content"], said);
        assert_eq!((&completion["model"], &completion["usage"]["total_tokens"]), (&json!(model), &json!(15)));
        let call = desk.mock.calls().pop().unwrap();
        assert_eq!(
            (&*call.system(), &*call.prompt(), &call.body["max_tokens"]),
            ("Be brief.", "Hi", &json!(50))
        );

        let message = server.post(MESSAGES, ask(model, Value::Null)).heard().ok();
        assert_eq!(message["content"], json!([{"type": "text", "text": said}]));
        assert_eq!(
            (&message["stop_reason"], &message["usage"]["input_tokens"]),
            (&json!("end_turn"), &json!(10))
        );

        let with_usage = json!({"stream": true, "stream_options": {"include_usage": true}});
        let heard = server.post(CHAT, ask(model, with_usage)).heard();
        assert!(heard.text.ends_with("data: [DONE]\n\n"));
        assert_eq!(streamed_text(&heard.events()), said);
        assert_eq!(picked(&heard.events(), "/usage/total_tokens"), [15]);

        let events = server.post(MESSAGES, ask(model, json!({"stream": true}))).heard().events();
        assert_eq!((streamed_text(&events), picked(&events, "/usage/output_tokens")), (said, vec![json!(5)]));
        assert_eq!(events.last().unwrap()["type"], "message_stop");
    }
}

#[test]
fn the_model_name_selects_and_usage_is_the_sum_of_all_calls() {
    let desk = Desk::new(|_| Script::text("Score: 8"));
    desk.configure("[judges]\nmodels = ['small']\npanel = 1\naudit = false");
    let server = desk.serve("--alias gpt-x");
    for (name, species, calls) in [("gpt-x", "solo", 2), ("holobiont/aco", "aco", 5), ("sso:small", "sso", 8)]
    {
        let before = desk.mock.count();
        let completion = server.post(CHAT, ask(name, Value::Null)).heard().ok();
        assert_eq!(
            (&completion["holobiont"]["species"], desk.mock.count() - before),
            (&json!(species), calls)
        );
        assert_eq!(completion["usage"]["prompt_tokens"], 10 * calls);
        assert_eq!(completion["usage"]["completion_tokens"], 5 * calls);
    }
    let listed = column(server.get("/v1/models").heard().ok()["data"].as_array().unwrap(), "id");
    assert_eq!(listed[..5], ["holobiont", "gpt-x", "large", "small", "holobiont/solo"]);
    assert_eq!(server.get("/v1/models/holobiont/aco").heard().ok()["id"], "holobiont/aco");
    let error = server.post(CHAT, ask("gpt-y", Value::Null)).heard().refused(404, "there are: holobiont");
    assert_eq!(error["code"], "model_not_found");
}

#[test]
fn an_early_answer_does_not_wait_for_its_judge() {
    let desk = Desk::new(|call| if call.model == "small" { Script::hang() } else { Script::text("Lima") });
    desk.configure("[judges]\nmodels = ['small']\npanel = 1\naudit = false");
    let server = desk.serve("");
    let completion = server.post(CHAT, ask("holobiont", json!({"holobiont": {"early": true}}))).heard().ok();
    assert_eq!(completion["usage"]["total_tokens"], 15);
    wait_until(|| desk.mock.count() == 2);
    assert_eq!(server.get("/v1/status").heard().ok()["calls_in_flight"], 1);
}

#[test]
fn cached_tokens_are_counted_as_each_protocol_does() {
    let usage = json!({"prompt_tokens": 1003, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 1000}});
    let reply = json!({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}], "usage": usage});
    let desk = Desk::new(move |_| Script::json(reply.clone()));
    let server = desk.serve("");
    let [openai, anthropic] = [CHAT, MESSAGES]
        .map(|path| server.post(path, ask("small", Value::Null)).heard().ok()["usage"].take());
    assert_eq!([&openai["prompt_tokens"], &openai["prompt_tokens_details"]["cached_tokens"]], [1003, 1000]);
    assert_eq!([&anthropic["input_tokens"], &anthropic["cache_read_input_tokens"]], [3, 1000]);
}

#[test]
fn tokens_written_to_a_cache_are_not_passed_off_as_plain_input() {
    let usage = json!({"input_tokens": 3, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 1000, "output_tokens": 5});
    let reply =
        json!({"content": [{"type": "text", "text": "ok"}], "stop_reason": "end_turn", "usage": usage});
    let desk = Desk::new(move |_| Script::json(reply.clone()));
    assert_eq!(desk.serve("").post(MESSAGES, ask("large", Value::Null)).heard().ok()["usage"], usage);
}

#[test]
fn tool_calls_come_back_and_their_results_go_on() {
    let desk = Desk::new(|call| match call.raw.contains("sunny") {
        true => Script::text("It is sunny."),
        false => Script::tools([("a", "weather", r#"{"city":"Lima"}"#), ("b", "weather", "")]),
    });
    let server = desk.serve("");
    let (schema, user) = (json!({"type": "object"}), json!({"role": "user", "content": "Weather?"}));
    let functions = json!([{"type": "function", "function": {"name": "weather", "parameters": schema}}]);
    let tools = json!([{"name": "weather", "input_schema": schema}]);
    for model in ["small", "large"] {
        let choice =
            server.post(CHAT, ask(model, json!({"tools": functions}))).heard().ok()["choices"][0].take();
        assert_eq!(
            (&choice["finish_reason"], &choice["message"]["content"]),
            (&json!("tool_calls"), &Value::Null)
        );
        assert_eq!(choice["message"]["tool_calls"][1]["function"]["arguments"], "{}");
        let result = |id| json!({"role": "tool", "tool_call_id": id, "content": "sunny"});
        let turns = json!([user, choice["message"], result("a"), result("b")]);
        let next = server.post(CHAT, ask(model, json!({"tools": functions, "messages": turns}))).heard().ok();
        assert_eq!(next["choices"][0]["message"]["content"], "It is sunny.");

        let events =
            server.post(CHAT, ask(model, json!({"tools": functions, "stream": true}))).heard().events();
        assert_eq!(picked(&events, "/choices/0/delta/tool_calls/0/id"), ["a", "b"]);
        assert_eq!(picked(&events, "/choices/0/finish_reason"), ["tool_calls"]);

        let message = server.post(MESSAGES, ask(model, json!({"tools": tools}))).heard().ok();
        assert_eq!(
            message["content"][0],
            json!({"type": "tool_use", "id": "a", "name": "weather", "input": {"city": "Lima"}})
        );
        let results =
            ["a", "b"].map(|id| json!({"type": "tool_result", "tool_use_id": id, "content": "sunny"}));
        let turns = json!([user, {"role": "assistant", "content": message["content"]}, {"role": "user", "content": results}]);
        let next = server.post(MESSAGES, ask(model, json!({"tools": tools, "messages": turns}))).heard().ok();
        assert_eq!(next["content"][0]["text"], "It is sunny.");

        let events =
            server.post(MESSAGES, ask(model, json!({"tools": tools, "stream": true}))).heard().events();
        assert_eq!(picked(&events, "/content_block/id"), ["a", "b"]);
        assert_eq!(picked(&events, "/delta/stop_reason"), ["tool_use"]);
    }
    server.post(CHAT, ask("vote", json!({"tools": functions}))).heard().refused(400, "cannot carry `tools`");
}

#[test]
fn an_answer_must_fit_the_schema() {
    let desk =
        Desk::new(|call| Script::text(if call.model == "small" { "```json\n{\"n\": 1}\n```" } else { "{}" }));
    let server = desk.serve("");
    let schema = json!({"type": "object", "required": ["n"]});
    let format =
        json!({"type": "json_schema", "json_schema": {"name": "count", "strict": true, "schema": schema}});
    let completion = server.post(CHAT, ask("small", json!({"response_format": format}))).heard().ok();
    assert_eq!(completion["choices"][0]["message"]["content"], "{\"n\": 1}");
    assert_eq!(desk.last_body()["response_format"], format);
    let config = json!({"output_config": {"format": {"type": "json_schema", "schema": schema}}});
    let error = server.post(MESSAGES, ask("large", config)).heard().refused(502, "does not fit");
    assert_eq!(
        (&error["code"], &desk.last_body()["output_config"]["format"]["schema"]),
        (&json!("schema_mismatch"), &schema)
    );
}

#[test]
fn failures_have_each_protocols_shape_and_the_right_status() {
    let desk = Desk::new(|call| match &*call.prompt() {
        "long" => Script::error(400, "invalid_request_error", "the prompt is too long"),
        "cut" => Script::text("Once upon").finish("length"),
        "torn" => Script::text("Once upon a time").break_after(2),
        "slow" => Script::hang(),
        _ => Script::error(401, "authentication_error", &format!("bad key {KEY}")),
    });
    let server = desk.serve("");
    let say = |path, text: &str, mut more: Value| {
        more["messages"] = json!([{"role": "user", "content": text}]);
        server.post(path, ask("small", more)).heard()
    };
    for stream in [false, true] {
        assert_eq!(
            say(CHAT, "long", json!({"stream": stream})).refused(400, "too long")["code"],
            "model_failed"
        );
        let heard = say(MESSAGES, "long", json!({"stream": stream}));
        assert_eq!(heard.refused(400, "too long")["type"], "invalid_request_error");
        assert!(heard.text.contains(r#""type":"error""#) && heard.headers.contains_key("request-id"));
    }
    assert_eq!(say(CHAT, "cut", json!({})).ok()["choices"][0]["finish_reason"], "length");
    assert_eq!(say(MESSAGES, "cut", json!({})).ok()["stop_reason"], "max_tokens");
    say(CHAT, "slow", json!({"holobiont": {"deadline_ms": 50}})).refused(504, "deadline");
    for path in [CHAT, MESSAGES] {
        let events = say(path, "torn", json!({"stream": true})).events();
        assert!(streamed_text(&events).starts_with("Once") && events.last().unwrap()["error"].is_object());
    }
    let heard = say(CHAT, "key", json!({}));
    assert_eq!(heard.refused(502, "refused the key")["type"], "server_error");
    assert_eq!(heard.headers["x-should-retry"], "false");
}

#[test]
fn a_bad_request_is_told_its_fault_and_costs_nothing() {
    let desk = Desk::new(pupil);
    let server = desk.serve("");
    let faults = [
        (json!({"messages": []}), "`messages`"),
        (json!({"messages": "Hi"}), "`messages`"),
        (json!({"messages": [{"role": "user", "content": " "}]}), "empty"),
        (json!({"messages": [{"content": "Hi"}]}), "in `messages[0]`: `role`"),
        (json!({"max_tokens": -1}), "`max_tokens`"),
        (json!({"temperature": 7}), "`temperature`"),
        (json!({"stream": "yes"}), "`stream`"),
        (json!({"n": 2}), "`n`"),
        (json!({"holobiont": {"typo": 1}}), "typo"),
        (json!({"model": null}), "`model`"),
    ];
    for path in [CHAT, MESSAGES] {
        for (fault, cause) in &faults {
            server.post(path, ask("holobiont", fault.clone())).heard().refused(400, cause);
        }
        server.post(path, "{\"model\":").heard().refused(400, "not a request in JSON");
        let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
        server
            .post(path, hello().to_string().replacen('{', &format!("{{\"x\":{deep},"), 1))
            .heard()
            .refused(400, "recursion");
        server.get(path).heard().refused(405, "method");
    }
    server.get("/v1/nothing").heard().refused(404, "no such path");
    assert_eq!(desk.mock.count(), 0);
}

#[test]
fn a_client_that_hangs_up_cancels_its_calls() {
    let desk = Desk::new(|call| match call.stream {
        true => Script::events(&[json!({"choices": [{"delta": {"content": "Once"}}]})]).stay_open(),
        false => Script::hang(),
    });
    let server = desk.serve("");
    for (request, calls) in [(ask("aco", Value::Null), 3), (ask("small", json!({"stream": true})), 1)] {
        let mut socket = server.begin(request);
        wait_until(|| desk.mock.in_flight() == calls);
        if calls == 1 {
            socket.read_exact(&mut [0; 12]).unwrap();
        }
        drop(socket);
        wait_until(|| desk.mock.in_flight() == 0);
    }
    wait_until(|| server.get("/v1/decisions").heard().text.matches("cancelled").count() == 2);
}

#[test]
fn a_conversation_stays_on_one_model_without_being_named() {
    let desk = Desk::new(|call| Script::text(format!("Answer {}", call.index)));
    desk.configure("compete = ['solo']");
    let server = desk.serve("");
    let mut beginners = std::collections::BTreeSet::new();
    for chat in 0..12 {
        let (mut turns, mut models) = (Vec::new(), Vec::new());
        for turn in 0..5 {
            turns.push(json!({"role": "user", "content": format!("Question {turn} of {chat}")}));
            let completion = server.post(CHAT, ask("holobiont", json!({"messages": turns}))).heard().ok();
            server.post("/v1/feedback", json!({"id": completion["id"], "quality": 0.5})).heard().ok();
            turns.push(completion["choices"][0]["message"].clone());
            models.push(completion["model"].to_string());
        }
        assert!(models.iter().all(|model| *model == models[0]), "{models:?}");
        beginners.insert(models.swap_remove(0));
    }
    assert_eq!(beginners.len(), 2, "conversations were never routed");
}
