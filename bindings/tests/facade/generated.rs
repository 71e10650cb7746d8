//! The files that other languages read. With `HOLOBIONT_GENERATE` set, these tests write them.

use std::path::Path;
use std::{env, fs};

use crate::golden;

fn expect(name: &str, bytes: &[u8]) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    if env::var_os("HOLOBIONT_GENERATE").is_some() {
        fs::write(&path, bytes).unwrap();
    }
    assert!(fs::read(&path).unwrap() == bytes, "bindings/{name} is out of date: run `pixi run generate`");
}

#[test]
fn the_schema_is_that_of_the_rust_types() {
    expect("schema.json", format!("{:#}\n", holobiont_bindings::schema()).as_bytes());
}

#[test]
fn the_golden_files_are_what_the_core_does() {
    for (kind, recording) in [("router", golden::router(true)), ("colony", golden::colony(true))] {
        expect(&format!("golden/{kind}.json"), recording.json().as_bytes());
        expect(&format!("golden/{kind}.holo"), &recording.state);
    }
}
