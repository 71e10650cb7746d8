//! Errors, commands, the store and forks.

use holobiont_bindings::core::FailureKind;
use holobiont_bindings::{Code, Colony, FailureReport, Output, Router, command, from_json};
use serde_json::{Value, json};

const NOW: u64 = 1_800_000_000_000;
const CONFIG: &str = r#"{"models": [{"name": "m"}], "budget": {"calls": 2}}"#;

fn answer(colony: &mut Colony) -> holobiont_bindings::Outcome {
    colony.submit(NOW, "Hello", None).unwrap();
    loop {
        match colony.poll().unwrap().unwrap() {
            Output::Call { id, .. } => colony.reply(NOW, id, "Hi", None).unwrap(),
            Output::Done(outcome) => return *outcome,
            _ => {}
        }
    }
}

#[test]
fn an_error_has_its_code_and_the_path_of_the_field() {
    let error = Colony::new(r#"{"models": [{"name": "m", "size": "big"}]}"#, 1).unwrap_err();
    assert_eq!(error.code, Code::InvalidConfig);
    assert_eq!(error.message, r#"`models[0].size`: expected a number; found string "big""#);

    let error = Colony::new(CONFIG, 1).unwrap().submit(NOW, "Hello", Some(r#"{"typ": "a"}"#)).unwrap_err();
    assert_eq!(error.code, Code::InvalidTask);
    assert!(error.message.starts_with("`typ`: unknown field"), "{error}");

    let error = Router::new(r#"["a", {"name": "b", "cost_hint": []}]"#, None, 0, 1).unwrap_err();
    assert!(error.message.starts_with("`arms`: `[1].cost_hint`"), "{error}");
}

#[test]
fn malformed_and_deeply_nested_commands_are_refused() {
    let deep =
        format!(r#"{{"validate": {{"text": "a", "output": {}{}}}}}"#, "[".repeat(9999), "]".repeat(9999));
    let mut colony = Colony::new(CONFIG, 1).unwrap();
    for bad in ["", "status", r#""nothing""#, r#"{"freeze": 1}"#, r#""status" more"#, &deep] {
        assert_eq!(colony.command(NOW, bad).unwrap_err().code, Code::InvalidValue, "{bad:.40}");
    }
    let status: Value = serde_json::from_str(&colony.command(NOW, r#""status""#).unwrap()).unwrap();
    assert_eq!(status["running"], 0);
    assert_eq!(command(r#"{"update": [1, 0.5, 0.25]}"#).unwrap(), "0.75");
}

#[test]
fn refused_settings_leave_a_router_as_it_was() {
    let mut router = Router::new(r#"["a", "b"]"#, None, 0, 1).unwrap();
    let before = router.save().unwrap();
    let error = router.command(r#"{"set_routing": {"baseline": "c"}}"#).unwrap_err();
    assert_eq!(error.code, Code::UnknownName);
    assert_eq!(router.save().unwrap(), before);
}

#[test]
fn a_failure_is_classified_and_holds_no_key() {
    let body = json!({"error": {"message": "slow down, sk-secret-key"}}).to_string();
    let http = json!({"status": 429, "headers": {"Retry-After": "2"}, "body": body});
    let report = json!({"http": http, "secrets": ["sk-secret-key", "slow"]}).to_string();
    let failure = from_json::<FailureReport>(&report, Code::InvalidValue).unwrap().classify(NOW);
    assert_eq!((failure.kind, failure.retry_after_ms), (FailureKind::RateLimited, Some(2000)));
    assert_eq!(failure.message, "HTTP 429: slow down, [key]");
}

#[test]
fn colonies_on_one_file_share_a_budget_and_take_each_others_feedback() {
    let folder = tempfile::tempdir().unwrap();
    let [mut first, mut second] =
        [1, 2].map(|id| Colony::open(CONFIG, id, &folder.path().join("s")).unwrap());
    let id = answer(&mut first).id.to_string();
    assert!(second.feedback(NOW, &id, 1.0).unwrap());
    assert!(!first.feedback(NOW, &id, 1.0).unwrap());
    assert_eq!(answer(&mut second).stopped, None);
    assert_eq!(answer(&mut first).stopped.unwrap().code, Code::BudgetExhausted);
}

#[test]
fn a_fork_keeps_what_was_spent_and_issues_its_own_ids() {
    let mut colony = Colony::new(CONFIG, 1).unwrap();
    answer(&mut colony);
    colony.fork(2).unwrap();
    assert_eq!(answer(&mut colony).id.instance, 2);
    assert_eq!(answer(&mut colony).stopped.unwrap().code, Code::BudgetExhausted);
}
