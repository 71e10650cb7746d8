//! Bodies, connections and slow clients are bounded, and a shutdown loses nothing.

use super::*;

#[test]
fn a_large_body_is_refused_whether_or_not_it_says_so() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve("--max-body 1");
    let large =
        |bytes| ask("holobiont", json!({"messages": [{"role": "user", "content": "a".repeat(bytes)}]}));
    assert!(rest(server.connect(&head(1 << 30))).starts_with("HTTP/1.1 413"));
    let unsized_body = reqwest::blocking::Body::new(std::io::Cursor::new(large(1 << 20).to_string()));
    assert_eq!(
        server.post(MESSAGES, "").body(unsized_body).heard().refused(413, "limit")["type"],
        "request_too_large"
    );
    assert!(
        rest(server.connect(&format!("GET /health HTTP/1.1\r\nx: {}\r\n\r\n", "a".repeat(200_000))))
            .starts_with("HTTP/1.1 431")
    );
    assert_eq!(desk.mock.count(), 0);
}

#[test]
fn slow_clients_lose_their_connections_to_others() {
    let desk = Desk::new(|_| Script::text("ok"));
    let server = desk.serve("--client-timeout 2 --max-connections 3");
    let [silent, in_head, in_body] =
        ["", "GET /health HTTP/1.1\r\nhost", &head(100)].map(|start| server.connect(start));
    assert!(rest(server.connect("")).contains("--max-connections"));
    assert!(rest(in_body).starts_with("HTTP/1.1 408"));
    assert!(!rest(silent).contains("200") && !rest(in_head).contains("200"));
    wait_until(|| server.get("/health").send().is_ok_and(|response| response.status() == 200));
}

#[test]
fn a_reader_who_does_not_read_is_dropped_with_the_call() {
    // Escaped, these 3 MB are 18, which no socket's buffers hold.
    let piece = json!({"choices": [{"delta": {"content": "\u{1}".repeat(30_000)}}]});
    let desk = Desk::new(move |_| Script::events(&vec![piece.clone(); 100]).stay_open());
    let server = desk.serve("--client-timeout 0.5");
    let _unread = server.begin(ask("small", json!({"stream": true})));
    wait_until(|| desk.mock.count() == 1 && desk.mock.in_flight() == 0);
}

#[test]
fn a_shutdown_lets_requests_end_and_takes_no_more() {
    let desk = Desk::new(|_| Script::text("Lima").after(Duration::from_millis(700)));
    let server = desk.serve("--state colony.db");
    let (idle, running) = (server.connect(""), server.begin(hello()));
    wait_until(|| desk.mock.count() == 1);
    server.signal();
    assert!(rest(idle).is_empty() && rest(running).contains("Lima"));
    assert!(TcpStream::connect(&server.address).is_err());
    server.wait().ok();
    desk.run("report --state colony.db").ok().says("1 call");
}

#[test]
fn requests_that_outlast_the_grace_are_cancelled_and_told() {
    let desk = Desk::new(|_| Script::hang());
    let server = desk.serve("--grace 0.2");
    let running = server.begin(hello());
    wait_until(|| desk.mock.count() == 1);
    server.stop();
    assert!(rest(running).starts_with("HTTP/1.1 503"));
}
