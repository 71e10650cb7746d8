//! Cards, memory and personas over HTTP.

use super::*;

fn saying(text: &str, wishes: Value) -> Value {
    ask("holobiont", json!({"messages": [{"role": "user", "content": text}], "holobiont": wishes}))
}

#[test]
fn a_card_that_an_admin_adds_answers_with_no_model_until_it_is_removed() {
    let desk = Desk::new(|_| Script::text("Ask someone else."));
    let server = desk.serve_with_keys("");
    let question = "how do I get my money back";
    let card = json!({"id": "shop/refund", "title": "Refunds", "when": [question], "answer": "Write to us."});
    server.post("/v1/cards", &card).bearer_auth(ADMIN).heard().ok();
    assert_eq!(server.get("/v1/cards/shop/refund").bearer_auth(BO).heard().ok()["title"], "Refunds");

    let completion = server.post(CHAT, saying(question, json!({}))).bearer_auth(BO).heard().ok();
    assert_eq!(completion["choices"][0]["message"]["content"], "Write to us.");
    assert_eq!((&completion["holobiont"]["knowledge"]["card"], desk.mock.count()), (&card["id"], 0));
    let mut streamed = saying(question, json!({}));
    streamed["stream"] = true.into();
    assert_eq!(
        streamed_text(&server.post(MESSAGES, streamed).bearer_auth(BO).heard().events()),
        "Write to us."
    );
    let rating = json!({"id": completion["id"], "quality": 1});
    assert_eq!(server.post("/v1/feedback", rating).bearer_auth(BO).heard().ok()["counted"], true);

    server.request(Method::DELETE, "/v1/cards/shop/refund").bearer_auth(ADMIN).heard().ok();
    server.get("/v1/cards/shop/refund").bearer_auth(BO).heard().refused(404, "no card");
    assert_eq!(server.post(CHAT, saying(question, json!({}))).bearer_auth(BO).heard().ok()["model"], "large");
}

#[test]
fn each_key_and_each_of_its_users_has_a_memory_of_its_own() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve_with_keys("");
    let note = json!({"text": "The customer lives in Porto", "user": "u1"});
    server.post("/v1/memory?account=bo", &note).bearer_auth(ADMIN).heard().ok();
    server.post("/v1/memory?account=nobody", &note).bearer_auth(ADMIN).heard().refused(404, "no key named");
    let knows = |key: &str, user: &str| {
        let question = "Which town does the customer live in?";
        server
            .post(CHAT, saying(question, json!({})))
            .header("x-holobiont-user", user)
            .bearer_auth(key)
            .heard()
            .ok();
        let recalled =
            server.post("/v1/recall", json!({"text": question, "user": user})).bearer_auth(key).heard();
        let listed = server.get(&format!("/v1/memory?user={user}")).bearer_auth(key).heard();
        [desk.last_body().to_string(), recalled.ok().to_string(), listed.ok().to_string()]
            .map(|seen| seen.contains("Porto"))
    };
    assert_eq!(knows(BO, "u1"), [true; 3]);
    for (key, user) in [(BO, "u2"), (BO, ""), (ANA, "u1"), (ANA, "bo/u1")] {
        assert_eq!(knows(key, user), [false; 3], "{user}");
    }
    server.get("/v1/memory?account=bo&user=u1").bearer_auth(ANA).heard().refused(403, "only an admin");

    let forget = |query: &str| {
        server.request(Method::DELETE, &format!("/v1/memory?{query}")).bearer_auth(ADMIN).heard()
    };
    forget("account=bo").refused(400, "`user`");
    assert_eq!(forget("account=bo&user=u1").ok()["forgotten"], 1);
    assert_eq!(knows(BO, "u1"), [false; 3]);
}

#[test]
fn a_persona_answers_and_remembers_only_users_who_are_named() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve_with_keys("");
    let persona = json!({"name": "mira", "identity": "You keep a lighthouse."});
    server.post("/v1/personas", persona).bearer_auth(ADMIN).heard().ok();
    for (user, remembered) in [("", false), ("u1", true)] {
        let request = saying("My boat is called Gull.", json!({"persona": "mira", "user": user}));
        server.post(CHAT, request).bearer_auth(BO).heard().ok();
        assert!(desk.last_body().to_string().contains("You keep a lighthouse."));
        let kept = server.get(&format!("/v1/memory?persona=mira&user={user}")).bearer_auth(BO).heard();
        assert_eq!(kept.ok().to_string().contains("Gull"), remembered);
    }
    server.request(Method::DELETE, "/v1/personas/mira").bearer_auth(ADMIN).heard().ok();
    server.post(CHAT, saying("Hi", json!({"persona": "mira"}))).bearer_auth(BO).heard().refused(400, "mira");
}

#[test]
fn forgetting_a_user_reaches_the_proposals_that_grew_from_their_questions() {
    let desk = Desk::new(|_| Script::text("Title: Parking\nAnswer: In the moat."));
    desk.write("cards/faq.csv", "id,question,answer\nhours,When are you open?,From 9 to 18.\n");
    desk.configure("cards = 'cards'");
    let server = desk.serve_with_keys("--state s.db");
    for question in ["Is there parking nearby?", "Where can I park?"] {
        server.post(CHAT, saying(question, json!({"user": "u1"}))).bearer_auth(BO).heard().ok();
    }
    desk.run("cards grow --config c.toml --state s.db --save").ok();
    let proposals = || desk.run("cards proposals --config c.toml --json").ok().out;
    let forget = |query: &str| {
        server.request(Method::DELETE, &format!("/v1/memory?{query}")).bearer_auth(ADMIN).heard().ok()
    };
    forget("account=ana&user=u1");
    assert!(proposals().contains("nearby"), "the same name under another key is someone else");
    forget("account=bo&user=u1");
    assert!(!proposals().contains("nearby"));
    assert!(!server.get("/v1/blind-spots").bearer_auth(ADMIN).heard().text.contains("nearby"));
}

#[test]
fn a_memory_joins_a_cached_turn_and_does_not_stand_before_it() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve_with_keys("");
    let note = json!({"text": "The customer lives in Porto", "user": "u1"});
    server.post("/v1/memory?account=bo", &note).bearer_auth(ADMIN).heard().ok();
    let question = "Which town does the customer live in?";
    let part = json!({"type": "text", "text": question, "cache_control": {"type": "ephemeral"}});
    for (path, model, is_cached) in
        [(CHAT, "small", true), (CHAT, "large", false), (MESSAGES, "small", false), (MESSAGES, "large", true)]
    {
        let more = json!({"messages": [{"role": "user", "content": [part]}], "holobiont": {"user": "u1"}});
        server.post(path, ask(model, more)).bearer_auth(BO).heard().ok();
        let body = desk.last_body();
        let turns = body["messages"].as_array().unwrap().iter().filter(|turn| turn["role"] == "user");
        let [turn] = &turns.map(Value::to_string).collect::<Vec<_>>()[..] else { panic!("{body}") };
        let seen = ["Porto", question, "cache_control"].map(|text| turn.contains(text));
        assert_eq!(seen, [true, true, is_cached], "{turn}");
    }
}

#[test]
fn a_response_is_rated_with_a_thumb_or_from_the_command_line() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve("--state s.db");
    let [first, second] = [(); 2].map(|()| server.post(CHAT, hello()).heard().ok()["id"].take());
    server
        .post("/v1/feedback", json!({"id": first, "quality": "good"}))
        .heard()
        .refused(400, "true or false");
    server.post("/v1/feedback", json!({"id": first, "quality": true})).heard().ok();
    desk.run(&format!("feedback {} 0.5 --state s.db", second.as_str().unwrap())).ok();
    assert_eq!(desk.run("report --state s.db --json").ok().json()["quality"], 0.75);
}
