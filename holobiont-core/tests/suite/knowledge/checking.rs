use holobiont_core::knowledge::{Grade, Problem, Support};
use serde_json::json;

use super::{deck, parse, shop};

#[test]
fn a_sound_deck_passes() {
    assert_eq!((shop().check().grade, shop().check().findings), (Grade::Pass, vec![]));
}

#[test]
fn each_fault_is_found_on_its_card() {
    let report = deck(json!([
        {"id": "mute", "when": ["silence"]},
        {"id": "hidden", "function": "f"},
        {"id": "self", "when": ["cancel my order"], "not_when": ["cancel an order"], "answer": "."},
        {"id": "one", "when": ["reset password"], "answer": "."},
        {"id": "two", "when": ["Reset password!"], "answer": "."},
        {"id": "tested", "when": ["parcel delivery"], "answer": "In 3 days.", "tests": [
            "late parcel", "bicycles", {"question": "parcel bomb", "excluded": true},
            {"question": "delivery", "expect": "5 days"}, {"question": "my delivery", "expect": "3 DAYS"}]},
    ]))
    .check();
    let found: Vec<_> = report.findings.iter().map(|finding| (&*finding.card, finding.problem)).collect();
    assert_eq!(
        found,
        [
            ("mute", Problem::NothingToSay),
            ("hidden", Problem::Unreachable),
            ("self", Problem::ExcludesItself),
            ("one", Problem::Conflict),
            ("two", Problem::Conflict),
            ("tested", Problem::TestMissed),
            ("tested", Problem::TestCaught),
            ("tested", Problem::WrongAnswer),
        ]
    );
    assert_eq!((report.grade, report.tests, report.passed), (Grade::Fail, 5, 2));
}

#[test]
fn an_example_that_belongs_to_another_card_is_an_overlap() {
    let report = deck(json!([
        {"id": "misc", "answer": ".", "when": ["lost keys", "broken lamp", "noisy street", "cold water", "parcel late"]},
        {"id": "late", "title": "Late parcel", "answer": ".", "when": ["my parcel is late", "parcel late again"]},
    ]))
    .check();
    assert_eq!((report.grade, report.findings[0].problem), (Grade::Revise, Problem::Overlap));
}

#[test]
fn a_function_passes_only_when_the_host_runs_it() {
    let deck = deck(
        json!([{"title": "Hours", "function": "hours", "tests": [{"question": "your hours", "expect": "9"}]}]),
    );
    assert_eq!((deck.check().passed, deck.check().not_run), (0, 1));
    assert_eq!(deck.check_with(|_, _| Some(Ok("9 to 5".into()))).passed, 1);
    assert_eq!(deck.check_with(|_, _| Some(Ok("never".into()))).grade, Grade::Fail);
    assert!(deck.check_with(|_, _| Some(Err("timed out".into()))).findings[0].message.contains("timed out"));
}

#[test]
fn an_answer_is_anchored_sentence_by_sentence() {
    let mut shop = shop();
    shop.configure(parse(json!({"risky": ["guaranteed"]}))).unwrap();
    let verify = |answer| shop.verify(&"can I have a refund?".into(), answer).unwrap();
    for (answer, support) in [
        ("1. Orders are refunded within 30 days.\n2. Keep your receipt!", Support::Anchored),
        ("Orders are refunded within 30 days. Our founder breeds llamas.", Support::Partial),
        ("Orders are refunded within 30 days, guaranteed.", Support::Partial),
        ("Our founder breeds llamas.", Support::Unverified),
        ("Orders are refunded within 90 days.", Support::Unverified),
        ("Orders are not refunded within 30 days.", Support::Unverified),
        ("We refund gift card orders within 30 days.", Support::Unverified),
        ("", Support::Unverified),
    ] {
        assert_eq!(verify(answer).support, support, "{answer}");
    }
    assert!(verify("We refund orders within 90 days.").sentences[0].warnings[0].contains("90"));
}
