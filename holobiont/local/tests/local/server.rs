use std::net::TcpStream;

use holobiont_local::test_support::LlamaServer;
use reqwest::blocking::Client;
use serde_json::{Value, json};

use crate::{MODEL, answer, short};

/// llama.cpp shares no code with this crate, so agreement checks the chat markup, the network and the
/// conversion at once. Its 8-bit weights could tip a close choice, so the answers here are clear-cut.
#[test]
fn llama_cpp_gives_the_same_answers_and_counts() {
    let server = LlamaServer::start().unwrap();
    let filler = "The shop sells rope, nails and paint. ".repeat(15);
    for text in [
        "What is the capital of Norway?".to_owned(),
        format!("The door code is 4827. {filler}What is the door code?"),
    ] {
        let body =
            json!({"messages": [{"role": "user", "content": text}], "temperature": 0, "max_tokens": 10});
        let request = Client::new().post(format!("{}/v1/chat/completions", server.url()));
        let response = request.bearer_auth(LlamaServer::API_KEY).body(body.to_string()).send().unwrap();
        let theirs: Value = serde_json::from_str(&response.text().unwrap()).unwrap();

        let ours = answer(&MODEL, &short(&text, 10));
        assert_eq!(theirs["choices"][0]["message"]["content"], ours.text);
        assert_eq!(theirs["usage"]["prompt_tokens"], ours.input_tokens);
        assert_eq!(theirs["usage"]["completion_tokens"], ours.output_tokens);
    }

    let address = server.url().trim_start_matches("http://").to_owned();
    drop(server);
    assert!(TcpStream::connect(address).is_err(), "the server outlived its handle");
}
