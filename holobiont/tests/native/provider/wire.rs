//! The parsers, on bytes alone.

use holobiont::provider::Protocol::{self, Anthropic, OpenAi};
use holobiont::provider::wire::{StreamParser, parse};
use holobiont::{Failure, Reply};

const ANTHROPIC: &str = "\u{feff}: keep-alive\r\n\r\nevent: message_start\r\n\
    data: {\"type\":\"message_start\",\r\ndata: \"message\":{\"usage\":{\"input_tokens\":3}}}\r\n\r\n\
    event: novelty\ndata: {\"type\":\"novelty\"}\n\n\
    data:{\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"text_delta\",\"text\":\"é🐝\"}}\n\n\
    data: {\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"citations_delta\"}}\n\n\
    data: {\"type\":\"message_delta\",\"delta\":{\"stop_reason\":\"end_turn\"},\
    \"usage\":{\"input_tokens\":null,\"output_tokens\":2}}\n\n";
const OPENAI: &str = "\n\n: PROCESSING\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"é🐝\"},\"finish_reason\":\"\"}]}\r\r\
    data: {\"error\":null,\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n\
    data: {\"choices\":[],\"usage\":{\"prompt_tokens\":3,\"completion_tokens\":2}}\n\ndata: [DONE]\n\n";

/// The reply, and the text that was passed on while it was read.
fn read<'a>(protocol: Protocol, pieces: impl Iterator<Item = &'a [u8]>) -> (Result<Reply, Failure>, String) {
    let (mut parser, mut text) = (StreamParser::new(protocol, "m"), String::new());
    for piece in pieces {
        let _ = parser.feed(piece, |piece| text.push_str(piece));
    }
    (parser.finish(), text)
}

#[test]
fn a_stream_reads_the_same_however_it_is_split() {
    for (protocol, stream) in [(Anthropic, ANTHROPIC), (OpenAi, OPENAI)] {
        for size in 1..=stream.len() {
            let expected = (Ok(Reply::from("é🐝").with_usage(3, 2)), "é🐝".into());
            assert_eq!(read(protocol, stream.as_bytes().chunks(size)), expected, "in pieces of {size}");
        }
    }
}

#[test]
fn a_long_answer_may_come_in_more_bytes_than_a_reply_may_hold() {
    let padding = "x".repeat(4000);
    let word =
        format!("data: {{\"id\":\"{padding}\",\"choices\":[{{\"delta\":{{\"content\":\"a\"}}}}]}}\n\n");
    let (reply, _) = read(OpenAi, std::iter::repeat_n(word.as_bytes(), 2000).chain([OPENAI.as_bytes()]));
    assert_eq!(reply.unwrap().text.len(), 2006);
}

#[test]
fn damaged_bytes_never_panic_nor_part_the_reply_from_what_was_streamed() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut survivors = 0;
    for round in 0..4000 {
        let (protocol, stream) = [(Anthropic, ANTHROPIC), (OpenAi, OPENAI)][round % 2];
        let mut bytes = stream.as_bytes().to_vec();
        let (from, at) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
        let graft: Vec<u8> = bytes[from..].iter().take(rng.usize(..200)).copied().collect();
        bytes.splice(at..bytes.len().min(at + rng.usize(..8)), graft);
        assert!(parse(protocol, "m", &bytes).is_err());
        if let (Ok(reply), streamed) = read(protocol, bytes.chunks(rng.usize(1..64))) {
            assert_eq!(*reply.text, streamed, "round {round}");
            survivors += 1;
        }
    }
    assert!(survivors > 100, "only {survivors} were read");
}
