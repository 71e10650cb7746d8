//! A provider's bytes as a body, an error and a stream. How a stream is cut into pieces must not matter.

#![no_main]

use holobiont::Failure;
use holobiont::provider::Protocol;
use holobiont::provider::wire::{StreamParser, parse};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for protocol in [Protocol::Anthropic, Protocol::OpenAi] {
        let _ = parse(protocol, "m", data);
        let [whole, cut] = [usize::MAX, 7].map(|size| {
            let (mut parser, mut text) = (StreamParser::new(protocol, "m"), String::new());
            let _ = data.chunks(size).try_for_each(|piece| parser.feed(piece, |more| text.push_str(more)));
            (parser.finish().ok(), text)
        });
        assert_eq!(whole, cut);
    }
    let header = String::from_utf8_lossy(data);
    let _ = Failure::from_http(429, [("retry-after", &*header)], data, 0);
});
