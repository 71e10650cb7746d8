//! Loading builds the index afresh, so these also show that no history of changes leaves a mark on it.

use holobiont_core::{
    Code, Rng, Text,
    knowledge::{Card, Cue, Knowledge, Layer, Memory, Note, Question, Test, Verdict},
};
use serde_json::{Value, json};

use super::{DAY, note, shop};

fn text(rng: &mut Rng) -> Text {
    const WORDS: [&str; 14] = [
        "refund", "refnud", "parcel", "parcels", "the", "my", "late", "order", "12", "退款", "的", "café",
        "?", "🙂",
    ];
    (0..=rng.below(4)).map(|_| WORDS[rng.below(WORDS.len())]).collect::<Vec<_>>().join(" ").into()
}

fn maybe(rng: &mut Rng, names: usize) -> Option<Text> {
    (rng.below(3) == 0).then(|| rng.below(names).to_string().into())
}

fn change_deck(deck: &mut Knowledge, rng: &mut Rng) -> String {
    let id: Text = rng.below(9).to_string().into();
    let embedding = (rng.below(4) == 0).then(|| vec![1.0, rng.unit() as f32]);
    let question = Question { text: text(rng), user: maybe(rng, 2), domain: None, embedding };
    match rng.below(9) {
        0 | 1 => {
            let (when, tests) = (vec![text(rng), text(rng)], vec![Test::from(&*text(rng))]);
            let not_when = (rng.below(4) == 0).then(|| text(rng)).into_iter().collect();
            let embeddings = question.embedding.into_iter().collect();
            format!("{:?}", deck.add(Card { id, when, not_when, tests, embeddings, ..Card::default() }))
        }
        2 => format!("{:?} {}", deck.remove(&id), deck.forget_user(&id)),
        3 => format!("{:?}", deck.feedback(question, Verdict::Right(id))),
        4 => format!("{:?}", deck.feedback(question, Verdict::Wrong(id))),
        5 => format!("{:?}", deck.feedback(question, Verdict::NoCard)),
        6 => format!("{:?} {:?}", deck.explain(&question), deck.verify(&question, &text(rng))),
        _ => format!("{:?}", deck.route(question)),
    }
}

fn change_memory(memory: &mut Memory, rng: &mut Rng, now: u64) -> String {
    let (user, id) = (maybe(rng, 1), rng.below(20).to_string());
    match rng.below(8) {
        0..4 => {
            let layer = [Layer::Context, Layer::Context, Layer::Knowledge, Layer::Identity][rng.below(4)];
            let [id, episode, key, replaces] = [20, 2, 3, 60].map(|names| maybe(rng, names));
            let note = Note { text: text(rng), id, user, episode, key, replaces, layer, ..Note::default() };
            format!("{:?}", memory.remember(now, note))
        }
        4 => format!("{:?}", memory.forget(user.as_deref(), &id)),
        5 => format!("{:?}", memory.link(user.as_deref(), &id, "to", &rng.below(20).to_string())),
        _ => format!("{:?}", memory.recall(now, Cue { user, ..Cue::from(&*text(rng)) })),
    }
}

#[test]
fn a_reloaded_deck_behaves_like_the_original() {
    let (mut rng, mut original, mut reloaded) = (Rng::new(1), Knowledge::default(), Knowledge::default());
    for step in 0..600 {
        if step % 20 == 0 {
            reloaded = Knowledge::load(&original.save()).unwrap();
        }
        assert_eq!(
            change_deck(&mut reloaded, &mut rng.clone()),
            change_deck(&mut original, &mut rng),
            "step {step}"
        );
    }
    assert_eq!(reloaded.save(), original.save());
}

#[test]
fn a_reloaded_memory_behaves_like_the_original() {
    let (mut rng, mut original, mut reloaded) = (Rng::new(2), Memory::new(), Memory::new());
    for step in 0..2000 {
        if step % 50 == 0 {
            reloaded = Memory::load(&original.save()).unwrap();
        }
        let now = step * DAY / 2;
        assert_eq!(
            change_memory(&mut reloaded, &mut rng.clone(), now),
            change_memory(&mut original, &mut rng, now),
            "step {step}"
        );
    }
    assert_eq!(reloaded.save(), original.save());
}

#[test]
fn damaged_and_foreign_bytes_are_refused() {
    let saved = shop().save();
    assert_eq!(Knowledge::load(&saved[..saved.len() - 9]).unwrap_err().code, Code::DamagedState);
    assert!(Memory::load(&saved).unwrap_err().message.contains("a deck of cards, not a memory"));
}

/// Copies of `value`, each with one number, string, flag or list made odd.
fn mutants(value: &Value) -> Vec<Value> {
    let with = |at: &dyn Fn(&mut Value) -> &mut Value, child: &Value| {
        let replaced = mutants(child).into_iter().map(|mutant| {
            let mut copy = value.clone();
            *at(&mut copy) = mutant;
            copy
        });
        replaced.collect::<Vec<_>>()
    };
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, child)| with(&|copy| &mut copy[key], child)).collect()
        }
        Value::Array(items) => {
            let inner = items.iter().enumerate().flat_map(|(at, child)| with(&|copy| &mut copy[at], child));
            inner.chain([json!([]), items.iter().chain(items).cloned().collect()]).collect()
        }
        Value::Number(_) => vec![json!(0), json!(u32::MAX), json!(u64::MAX), json!(-1e300)],
        Value::String(_) => vec![json!(""), json!("1")],
        _ => vec![json!(true), json!(null), json!(7)],
    }
}

#[test]
fn state_that_was_edited_by_hand_is_refused_or_safe_to_use() {
    let mut deck =
        Knowledge::new([Card { embeddings: vec![vec![1.0, 2.0]], ..Card::new("1", ["my refund"], "Yes") }])
            .unwrap();
    deck.feedback("refund late", Verdict::Right("1".into())).unwrap();
    deck.feedback("my refund", Verdict::Wrong("1".into())).unwrap();
    deck.route("parcel").unwrap();
    let mut memory = Memory::new();
    note(
        &mut memory,
        0,
        json!({"id": "1", "text": "late parcel", "key": "1", "episode": "1", "embedding": [1]}),
    );
    note(&mut memory, 0, json!({"id": "2", "text": "my refund", "key": "1", "layer": "context"}));
    memory.link(None, "1", "to", "2").unwrap();

    let decks = mutants(&serde_json::to_value(deck).unwrap());
    let memories = mutants(&serde_json::to_value(memory).unwrap());
    let (mut rng, mut loaded) = (Rng::new(3), 0);
    for mut deck in
        decks.iter().filter_map(|saved| serde_json::from_str::<Knowledge>(&saved.to_string()).ok())
    {
        loaded += 1;
        deck.calibrate();
        (0..12).for_each(|_| drop(change_deck(&mut deck, &mut rng)));
    }
    for mut memory in
        memories.iter().filter_map(|saved| serde_json::from_str::<Memory>(&saved.to_string()).ok())
    {
        loaded += 1;
        (0..30).for_each(|step| drop(change_memory(&mut memory, &mut rng, step * DAY)));
    }
    assert!(0 < loaded && loaded < decks.len() + memories.len());
}
