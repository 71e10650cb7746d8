//! Budgets per account.

use holobiont_core::*;
use serde_json::{Value, json};

use crate::sim::*;

/// A call may cost $0.40, and does cost $0.10.
fn priced(accounts: Value) -> Sim {
    let model = json!({"name": "m", "input_price": 0, "output_price": 400, "max_tokens": 1000});
    let config = parse(json!({"models": [model], "accounts": accounts, "budget": {"cost": 100}}));
    Sim::new(config, |_| reply(Reply::from("ok").with_usage(10, 250)))
}

pub fn of(account: &str) -> Task {
    Task { account: Some(account.into()), ..solo("q") }
}

#[test]
fn an_account_keeps_to_its_budget_and_holds_up_no_other() {
    let mut sim = priced(json!({"ana": {"cost": 1}, "bo": {}}));
    let outcomes = sim.run_all(vec![of("ana"); 40].into_iter().chain([of("bo")]));
    assert!(outcomes[..7].iter().all(|outcome| outcome.stopped.is_none()));
    assert!(outcomes[7..40].iter().all(|outcome| code(outcome) == Some(Code::BudgetExhausted)));
    assert!(outcomes[7].stopped.as_ref().unwrap().message.contains("account \"ana\" is used up"));
    assert_eq!(sim.ended_at[&outcomes[40].id], 100);
    let status = sim.colony.status();
    let calls = [status.accounts["ana"].spent.calls, status.accounts["bo"].spent.calls, status.spent.calls];
    assert_eq!((calls, status.accounts["ana"].reserved), ([7, 1, 8], Spend::default()));
}

#[test]
fn an_unlisted_account_is_refused_or_has_a_budget_of_its_own() {
    let refusal = priced(json!({"ana": {}})).colony.submit(START, of("anna")).unwrap_err();
    assert_eq!(refusal.code, Code::UnknownName);
    let mut sim = priced(json!({"*": {"calls": 1, "per": "day"}}));
    let codes = ["x", "y", "x"].map(|account| code(&sim.run(of(account))));
    assert_eq!(codes, [None, None, Some(Code::BudgetExhausted)]);
    sim.pass(DAY);
    assert_eq!((sim.run(of("x")).stopped, sim.colony.status().accounts.len()), (None, 2));
}

#[test]
fn cancelling_a_parked_call_strands_none_behind_it() {
    let mut sim = priced(json!({"ana": {"cost": 0.7}}));
    let ids = [(); 3].map(|()| sim.submit(of("ana")));
    sim.tell(Input::Cancel(ids[1]));
    sim.finish();
    assert_eq!(ids.map(|id| code(&sim.outcomes[&id])), [None, Some(Code::Cancelled), None]);
}

#[test]
fn feedback_can_be_held_to_the_account_that_made_the_task() {
    let mut sim = priced(json!({"*": {}}));
    let id = sim.run(of("ana")).id;
    let counted = ["bo", "ana", "ana", "bo"]
        .map(|account| sim.colony.feedback_from(START, account, id, 1.0).map_err(|error| error.code));
    assert_eq!(counted, [Err(Code::UnknownId), Ok(true), Ok(false), Err(Code::UnknownId)]);
}

#[test]
fn accounts_share_no_call() {
    let mut sim = priced(json!({"*": {}}));
    sim.run_all(["ana", "bo", "ana"].map(|account| Task { temperature: Some(0.0), ..of(account) }));
    assert_eq!(sim.calls.len(), 2);
}
