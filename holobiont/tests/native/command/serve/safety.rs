//! Who may call, and what each caller can see and spend.

use super::*;

#[test]
fn any_address_but_loopback_needs_a_key() {
    let desk = Desk::new(pupil);
    desk.serving("--host 0.0.0.0").said().fails("clients need a key");
    desk.serving("--host ::").env("HOLOBIONT_ADMIN_KEY", ADMIN).said().fails("clients need a key");
    desk.serving("").env("HOLOBIONT_API_KEY", "short").said().fails("at least 16 characters");
    desk.serving("").env("HOLOBIONT_API_KEY", "").said().fails("the key is empty");
    desk.serving("")
        .env("HOLOBIONT_API_KEY", ANA)
        .env("HOLOBIONT_ADMIN_KEY", ANA)
        .said()
        .fails("the same key");
    assert!(desk.serve("").address.starts_with("127.0.0.1:"));
}

#[test]
fn a_fault_in_the_keys_file_never_shows_a_key() {
    let desk = Desk::new(pupil);
    let faults = [
        format!("ana = '{ANA}'"),
        format!("[ana]\nkey = {ANA}"),
        format!("[ana]\nkey = '{ANA}"),
        format!("[ana]\nkey_env = '{ANA}'"),
        format!("[ana]\nkey = ['{ANA}']"),
        format!("[ana]\nkey = '{ANA}'\nrole = 'root'"),
        format!("{ANA}\n"),
    ];
    for fault in faults {
        desk.write("keys.toml", &fault);
        let said = desk.serving("--keys keys.toml").said().fails("keys.toml");
        assert!(!said.err.contains(ANA), "{}", said.err);
    }
}

#[test]
fn a_page_of_another_site_can_neither_spend_nor_read() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve("--allow-origin https://app.example/");
    for request in
        [|server: &Server| server.post(CHAT, hello()), |server: &Server| server.get("/v1/decisions")]
    {
        for origin in ["https://other.example", "null", "http://127.0.0.1:1"] {
            let heard = request(&server).header("origin", origin).heard();
            heard.refused(403, "--allow-origin");
            assert!(!heard.headers.contains_key("access-control-allow-origin"));
        }
        for host in ["rebound.example", "localhost.rebound.example", "127.0.0.1.rebound.example:80"] {
            let rebound = request(&server).header("host", host).header("origin", format!("http://{host}"));
            rebound.heard().refused(403, "`Host`");
        }
    }
    let form =
        server.request(Method::POST, CHAT).header("content-type", "text/plain").body(hello().to_string());
    form.heard().refused(415, "application/json");
    assert_eq!(desk.mock.count(), 0);

    server.post(CHAT, hello()).header("origin", format!("http://{}", server.address)).heard().ok();
    let asked =
        server.request(Method::OPTIONS, CHAT).header("access-control-request-headers", "authorization");
    let preflight = asked.header("origin", "https://app.example").heard();
    assert_eq!(
        (preflight.status, &preflight.headers["access-control-allow-headers"]),
        (204, &"authorization".parse().unwrap())
    );
    let heard = server.post(CHAT, hello()).header("origin", "https://app.example").heard();
    assert_eq!(heard.headers["access-control-allow-origin"], "https://app.example");
}

#[test]
fn every_route_asks_for_the_key_that_its_description_names() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve_with_keys("");
    let document = server.get("/openapi.json").heard().ok();
    let mut edits = 0;
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let status = |key: &str| {
                let method = method.to_uppercase().parse().unwrap();
                server.send(method, &path.replace(['{', '}'], ""), "{}").bearer_auth(key).heard().status
            };
            let is_refused = ["wrong", BO, WATCHER, ADMIN].map(|key| matches!(status(key), 401 | 403));
            let expected = match operation["description"].as_str().unwrap() {
                "Needs no key." => [false; 4],
                "Takes any key." => [true, false, false, false],
                "Needs a user's or an admin's key." => [true, false, true, false],
                "Needs an observer's or an admin's key." => [true, true, false, false],
                _ => [true, true, true, false],
            };
            edits += usize::from(expected[1] && expected[2]);
            assert_eq!(is_refused, expected, "{method} {path}");
        }
    }
    assert!(edits >= 2);
    server.get("/dashboard/report").bearer_auth(BO).heard().refused(403, "observer");
    desk.serve("")
        .post("/v1/teach", json!({"text": "a", "type": "b"}))
        .heard()
        .refused(403, "HOLOBIONT_ADMIN_KEY");
}

#[test]
fn budgets_feedback_and_records_are_each_keys_own() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve_with_keys("--state colony.db");
    let id = server.post(CHAT, hello()).bearer_auth(ANA).heard().ok()["id"].take();
    server.post(MESSAGES, hello()).header("x-api-key", ANA).heard().ok();
    assert_eq!(
        server.post(CHAT, hello()).bearer_auth(ANA).heard().refused(429, "ana")["type"],
        "insufficient_quota"
    );
    assert_eq!(
        server.post(MESSAGES, hello()).bearer_auth(ANA).heard().refused(402, "ana")["type"],
        "billing_error"
    );
    server.post(CHAT, hello()).bearer_auth(BO).heard().ok();
    assert_eq!(desk.mock.count(), 3);
    assert!(desk.mock.calls().iter().all(|call| !format!("{call:?}").contains(ANA)));

    let rate = |key| server.post("/v1/feedback", json!({"id": id, "quality": 1})).bearer_auth(key).heard();
    rate(BO).refused(404, "unknown");
    assert_eq!([&rate(ANA).ok()["counted"], &rate(ANA).ok()["counted"]], [true, false]);
    let why = format!("/v1/decisions/{}", id.as_str().unwrap());
    server.get(&why).bearer_auth(BO).heard().refused(404, "on record");
    assert_eq!(server.get(&why).bearer_auth(WATCHER).heard().ok()["account"], "ana");
    for path in ["/v1/status", "/v1/decisions"] {
        let seen = server.get(path).bearer_auth(BO).heard().text;
        assert!(seen.contains("\"bo\"") && !seen.contains("\"ana\""), "{seen}");
    }
    assert!(server.get("/metrics").bearer_auth(WATCHER).heard().text.contains(r#"key="ana""#));

    let said = server.stop();
    for written in [
        fs::read(desk.path("colony.db")).unwrap(),
        fs::read(desk.path("colony.db.decisions")).unwrap(),
        said.err.into(),
    ] {
        assert!([ANA, BO, ADMIN, KEY].iter().all(|key| !String::from_utf8_lossy(&written).contains(key)));
    }
    desk.serve_with_keys("--state colony.db")
        .post(CHAT, hello())
        .bearer_auth(ANA)
        .heard()
        .refused(429, "ana");
}

#[test]
fn a_check_scores_answers_and_sees_no_key() {
    let desk = Desk::new(|_| Script::text("ok"));
    desk.write("check.sh", "#!/bin/sh\ntest -z \"$BO_KEY$HOLOBIONT_ADMIN_KEY\" && grep -q ok");
    fs::set_permissions(desk.path("check.sh"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let server = desk.serve_with_keys("--check ./check.sh");
    assert_eq!(server.post(CHAT, hello()).bearer_auth(BO).heard().ok()["holobiont"]["quality"], 1.0);
}

#[test]
fn a_cards_function_sees_no_key() {
    let desk = Desk::new(|_| Script::text("ok"));
    desk.configure(
        "cards = [{ id = 'hi', when = ['show the keys'], function = 'show' }]\n\
         functions = { show = 'echo \"keys: $BO_KEY$HOLOBIONT_ADMIN_KEY.\"' }",
    );
    let server = desk.serve_with_keys("");
    let asked = ask("holobiont", json!({"messages": [{"role": "user", "content": "show the keys"}]}));
    let answer = server.post(CHAT, asked).bearer_auth(BO).heard().ok();
    assert_eq!(answer["choices"][0]["message"]["content"], "keys: .");
}

#[test]
fn a_restart_that_forgets_a_keys_budget_does_not_lift_it() {
    let desk = Desk::new(|_| Script::text("ok"));
    let serve = || Server::start(desk.serving("--state colony.db").env("HOLOBIONT_API_KEY", ANA));
    desk.configure("accounts = { default = { calls = 1 } }");
    serve().post(CHAT, hello()).bearer_auth(ANA).heard().ok();
    desk.configure("");
    serve().post(CHAT, hello()).bearer_auth(ANA).heard().refused(429, "used up");
}
