//! What only the commands offer: comparisons, card files and growth.

use serde_json::{Value, json};

use super::*;

fn answer(give: impl FnOnce(*mut *mut c_char) -> HolobiontCode) -> Value {
    serde_json::from_str(&string(take(give).0)).unwrap()
}

#[test]
fn outcomes_are_compared() {
    let outcomes = json!({"large": {"quality": 1, "cost": 10}, "small": {"quality": 1, "cost": 1}});
    let rows: Vec<_> = (0..40).map(|id| json!({"id": id, "outcomes": outcomes})).collect();
    let command = c(json!({"compare": {"outcomes": rows, "settings": {"baseline": "large", "seeds": 2}}}));
    let evaluation = answer(|out| unsafe { holobiont_command(command.as_ptr(), out) });
    assert!(evaluation["recommendation"]["text"].as_str().unwrap().contains("small"), "{evaluation}");
}

#[test]
fn cards_are_read_grown_and_written() {
    let folder = tempfile::tempdir().unwrap();
    let (sheet, copy) = (folder.path().join("faq.csv"), folder.path().join("all.md"));
    std::fs::write(&sheet, "id,question,answer\nhours,When are you open?,From 9 to 18.\n").unwrap();
    let deck = take(|out| unsafe { holobiont_knowledge_new(c"[]".as_ptr(), null(), out) });
    let ask = |command: Value| {
        answer(|out| unsafe { holobiont_knowledge_command(deck.0, c(command).as_ptr(), out) })
    };
    let route = |question: &str| {
        take(|out| unsafe { holobiont_knowledge_route(deck.0, view(question), null(), out) })
    };
    ask(json!({"read": [sheet]}));
    assert_eq!(text(route("When are you open?").answer), "From 9 to 18.");

    assert_eq!(string(route("Where can I park?").state), "blind_spot");
    let gap = ask(json!({"scan": 1}))["gaps"][0].take();
    let number =
        ask(json!({"propose": [gap, "Title: Parking\nAnswer: In the moat.", true]}))["number"].take();
    ask(json!({"approve": [number, null]}));
    assert_eq!(text(route("Where can I park?").answer), "In the moat.");

    ask(json!({"write": copy}));
    assert!(std::fs::read_to_string(copy).unwrap().contains("In the moat."));
}
