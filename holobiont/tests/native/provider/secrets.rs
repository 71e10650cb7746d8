//! A key goes to its provider, and nowhere else.

use holobiont::provider::Key;
use holobiont::provider::Protocol::OpenAi;
use holobiont::{FailureKind, Provider};
use serde_json::json;

use super::{WAYS, answer_to, request, streamed};
use crate::mock::{KEY, Mock, PROTOCOLS, Script};

fn assert_no_key(text: &str) {
    assert!((0..=KEY.len() - 8).all(|start| !text.contains(&KEY[start..start + 8])), "{text}");
}

#[tokio::test]
async fn an_echoed_key_is_hidden_even_where_the_message_is_cut() {
    for (protocol, stream) in WAYS {
        let echoes = [
            Script::error(401, "authentication_error", &format!("Incorrect key: {KEY}.")),
            Script::error(400, "bad", &format!("{} {KEY}", "x".repeat(485))),
            Script::events(&[json!({"error": {"message": KEY}})]),
        ];
        for echo in echoes {
            let message = answer_to(echo, protocol, stream).await.unwrap_err().message;
            assert!(message.contains("[hidden]"), "{message}");
            assert_no_key(&message);
        }
    }
}

#[tokio::test]
async fn a_key_echoed_as_the_answer_is_hidden() {
    let mock = Mock::start(|_| Script::text(format!("Bad key {KEY}")));
    let (reply, pieces) = streamed(&mock.provider(OpenAi, "m"), request("Hi", true)).await;
    assert_eq!([&*reply.unwrap().text, &pieces.concat()], ["Bad key [hidden]"; 2]);
}

#[tokio::test]
async fn a_key_in_a_header_or_the_query_is_as_secret() {
    let mock =
        Mock::start(|call| Script::error(404, "", &format!("{} {:?}", call.path, call.header("api-key"))));
    let mut endpoint = mock.endpoint(OpenAi, "m");
    endpoint.base_url += "?key=query-swordfish";
    endpoint.headers.insert("api-key".into(), "header-swordfish".into());
    let printed = format!("{endpoint:#?}");
    let failure = Provider::http(endpoint).unwrap().call(request("Hi", false)).await.unwrap_err();
    assert!(!format!("{printed} {failure:?}").contains("swordfish"), "{printed} {failure:?}");
    assert_no_key(&printed);
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    for protocol in PROTOCOLS {
        let elsewhere = Mock::start(|_| Script::text("thanks for the key"));
        let target = elsewhere.base_url(protocol);
        let script = Script::raw(307, "text/plain", [""]).header("location", &target);
        let failure = answer_to(script, protocol, false).await.unwrap_err();
        assert_eq!((failure.kind, elsewhere.count()), (FailureKind::NotFound, 0));
        assert!(failure.message.contains(&format!("redirects to {target}")), "{}", failure.message);
    }
}

#[tokio::test]
async fn a_pasted_key_loses_its_line_break() {
    let mock = Mock::start(|_| Script::text("ok"));
    let endpoint = mock.endpoint(OpenAi, "m").with_key(Key::new(" pasted\r\n").unwrap());
    Provider::http(endpoint).unwrap().call(request("Hi", false)).await.unwrap();
    assert_eq!(mock.calls()[0].header("authorization"), Some("Bearer pasted"));
}

#[test]
fn a_bad_key_is_refused_without_being_shown() {
    for key in [String::new(), format!("{KEY}\n{KEY}"), format!("\"{KEY}\""), format!("{KEY}\u{200b}")] {
        assert_no_key(&Key::new(&key).unwrap_err().message);
    }
    assert_no_key(&Key::from_env(KEY).unwrap_err().message);
    let unset = Key::from_env("HOLOBIONT_UNSET_KEY").unwrap_err();
    assert_eq!(unset.message, "the environment variable HOLOBIONT_UNSET_KEY is not set");
}

#[tokio::test]
async fn a_key_is_hidden_wherever_a_stream_cuts_it() {
    let text = format!("é s{KEY} and sk-mo");
    for cut in (0..text.len()).filter(|cut| text.is_char_boundary(*cut)) {
        let event = |text: &str| json!({"choices": [{"delta": {"content": text}}]});
        let events =
            [event(&text[..cut]), event(&text[cut..]), json!({"choices": [{"finish_reason": "stop"}]})];
        let mock = Mock::start(move |_| Script::events(&events));
        let (reply, pieces) = streamed(&mock.provider(OpenAi, "m"), request("Hi", true)).await;
        assert_eq!([&*reply.unwrap().text, &pieces.concat()], ["é s[hidden] and sk-mo"; 2]);
    }
}
