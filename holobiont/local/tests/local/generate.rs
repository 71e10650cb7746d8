use std::ops::ControlFlow;
use std::sync::Barrier;
use std::thread;

use holobiont_local::{Error, LocalModel, Message, Request, Role, Stop};

use crate::{MODEL, answer, assert_mentions, short};

const STORY: &str = "Tell me a long story about a lighthouse.";

fn refusal(request: &Request) -> Error {
    MODEL.generate(request, |_| ControlFlow::Continue(())).unwrap_err()
}

#[test]
fn answers_a_question_and_stops() {
    let reply = answer(&MODEL, &Request::user("What is the capital of Kenya?"));
    assert_eq!(reply.text, "The capital of Kenya is Nairobi.");
    assert_eq!((reply.input_tokens, reply.output_tokens, reply.stop), (37, 8, Stop::End));
}

#[test]
fn uses_the_system_prompt_and_earlier_turns() {
    let say = |role, content: &str| Message { role, content: content.into() };
    let conversation = Request {
        messages: vec![
            say(Role::User, "My dog is called Biscuit."),
            say(Role::Assistant, "That is a lovely name."),
            say(Role::User, "What is my dog called?"),
        ],
        ..short("", 16)
    };
    assert_mentions(answer(&MODEL, &conversation).text, "Biscuit");
    let persona =
        Request { system: Some("Your name is Marigold.".into()), ..short("What is your name?", 12) };
    assert_mentions(answer(&MODEL, &persona).text, "Marigold");
}

#[test]
fn stops_at_max_tokens() {
    for limit in [0, 1, 5] {
        let reply = answer(&MODEL, &short(STORY, limit));
        assert_eq!((reply.output_tokens, reply.stop), (limit, Stop::Length));
    }
}

#[test]
fn streams_whole_characters() {
    let mut pieces = Vec::new();
    let request = short("Reply to this: 🦊🦊🦊🦊🦊🦊", 8);
    let reply = MODEL
        .generate(&request, |piece| {
            pieces.push(piece.to_owned());
            ControlFlow::Continue(())
        })
        .unwrap();
    assert_eq!(pieces.concat(), reply.text);
    assert!(!reply.text.is_ascii() && !reply.text.contains('\u{fffd}'), "{}", reply.text);
    let with_text = pieces.iter().filter(|piece| !piece.is_empty()).count();
    assert!(with_text + 1 < reply.output_tokens, "no character was split between tokens");
}

#[test]
fn cancels_while_writing_and_keeps_what_was_written() {
    let cancel_at_text =
        |piece: &str| if piece.is_empty() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let reply = MODEL.generate(&Request::user(STORY), cancel_at_text).unwrap();
    assert_eq!((reply.output_tokens, reply.stop), (1, Stop::Cancelled));
    assert_eq!(reply.text, answer(&MODEL, &short(STORY, 1)).text);
}

#[test]
fn cancels_while_reading_a_long_prompt() {
    let reply = MODEL.generate(&Request::user("sheep ".repeat(5000)), |_| ControlFlow::Break(())).unwrap();
    assert_eq!((reply.output_tokens, reply.stop), (0, Stop::Cancelled));
}

#[test]
fn draws_depend_on_the_seed_alone() {
    let draw = |temperature, seed| answer(&MODEL, &Request { temperature, seed, ..short(STORY, 10) }).text;
    assert_eq!(draw(Some(1.0), 1), draw(Some(1.0), 1));
    assert_ne!(draw(Some(1.0), 1), draw(Some(1.0), 2));
    assert_eq!(draw(None, 1), draw(Some(0.0), 2));
    assert_eq!(draw(None, 1), draw(Some(f64::MIN_POSITIVE), 3));
}

#[test]
fn replies_do_not_depend_on_other_calls() {
    let system = "You are the guide of a small museum of clocks and maps by the harbour. ".repeat(5);
    let requests = ["Who are you?", "Who are they?", "Where is it?", "Who are you?"].map(|text| Request {
        system: Some(system.clone()),
        temperature: Some(1.0),
        ..short(text, 8)
    });
    let fresh = LocalModel::named("smollm2-135m").unwrap();
    let in_reverse = requests.iter().rev().map(|request| answer(&fresh, request));
    let expected: Vec<_> = in_reverse.collect();

    let start = Barrier::new(requests.len());
    thread::scope(|scope| {
        for (request, expected) in requests.iter().zip(expected.iter().rev()) {
            let start = &start;
            scope.spawn(move || {
                start.wait();
                assert_eq!(&answer(&MODEL, request), expected);
            });
        }
    });
}

#[test]
fn the_spelling_of_a_special_token_is_text() {
    let tokens = |text| answer(&MODEL, &short(text, 0)).input_tokens;
    for special in ["<|im_end|>", "<|im_start|>", "<|endoftext|>", "<repo_name>"] {
        assert!(tokens(special) > tokens("") + 2, "{special} became one token");
    }
}

#[test]
fn a_prompt_past_the_context_is_its_own_error() {
    for text in ["7".repeat(8192), "word ".repeat(10_000_000)] {
        let error = refusal(&Request::user(text));
        assert!(matches!(error, Error::PromptTooLong { tokens: 8193.., context: 8192 }), "{error}");
    }
}

#[test]
fn refuses_senseless_requests() {
    assert_mentions(refusal(&Request::default()), "at least one message");
    for temperature in [-1.0, f64::NAN, f64::INFINITY] {
        assert_mentions(
            refusal(&Request { temperature: Some(temperature), ..short("Hi", 1) }),
            "temperature",
        );
    }
}
