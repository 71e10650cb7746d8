mod checking;
mod forgetting;
mod gate;
mod growth;
mod recall;
mod routing;
mod saving;

use holobiont_core::knowledge::{Card, Cue, Knowledge, Memory, Note, Route};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const DAY: u64 = 24 * 60 * 60 * 1000;

fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

fn deck(cards: Value) -> Knowledge {
    Knowledge::new(parse::<Vec<Card>>(cards)).unwrap()
}

fn shop() -> Knowledge {
    deck(json!([
        {"id": "refund", "title": "Refunds", "when": ["how do I get my money back", "I want a refund"],
         "not_when": ["gift card"], "answer": "We refund any order within 30 days.", "parts": ["Keep the receipt."],
         "source": "handbook"},
        {"id": "delivery", "title": "Delivery times", "when": ["when will my parcel arrive", "track my parcel"],
         "answer": "Parcels arrive in 3 working days.", "source": "handbook"},
        {"id": "hours", "title": "Opening hours", "when": ["when are you open"], "function": "opening_hours"},
        {"id": "medical", "title": "Medical advice", "when": ["which medicine should I take"], "mode": "decline",
         "answer": "Please ask a doctor."},
    ]))
}

fn route(deck: &Knowledge, question: &str) -> Route {
    deck.peek(&question.into()).unwrap()
}

fn note(memory: &mut Memory, now: u64, note: Value) -> String {
    memory.remember(now, parse::<Note>(note)).unwrap().to_string()
}

/// The ids that a cue, or a plain string, brings back.
fn ids(memory: &Memory, now: u64, cue: Value) -> Vec<String> {
    let cue = cue.as_str().map_or_else(|| parse(cue.clone()), Cue::from);
    memory.peek(now, &cue).unwrap().iter().map(|item| item.id.to_string()).collect()
}

fn holds(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}
