//! Serves SmolLM2-135M with `llama-server`, for tests that are written in other languages.
//!
//! It prints its address and key as one line of JSON, and runs until standard input closes.

use std::io;

use holobiont_local::test_support::LlamaServer;

fn main() -> io::Result<()> {
    let server = LlamaServer::start()?;
    println!("{}", serde_json::json!({"url": server.url(), "key": LlamaServer::API_KEY}));
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
