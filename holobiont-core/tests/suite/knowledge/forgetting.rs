use holobiont_core::knowledge::{Cue, Layer, Memory, Note};
use serde_json::json;

use super::{holds, ids, note, parse};

#[test]
fn users_share_nothing_not_even_scores() {
    let mut memory = Memory::new();
    note(&mut memory, 0, json!({"user": "ana", "id": "a", "episode": "e", "text": "my salary is secret"}));
    let cue: Cue = parse(json!({"user": "ana", "text": "salary secret"}));
    let alone = memory.peek(0, &cue).unwrap();
    note(&mut memory, 0, json!({"user": "ben", "id": "a", "episode": "e", "text": "salary talks"}));
    assert_eq!(memory.peek(0, &cue).unwrap(), alone);
    assert!(ids(&memory, 0, json!("salary")).is_empty());
    assert!(ids(&memory, 0, json!({"user": "ben", "text": "secret"})).is_empty());
    assert!(memory.forget(Some("ben"), "a").unwrap() && memory.get(Some("ana"), "a").is_some());
    assert!(memory.peek(0, &Cue { user: Some("".into()), ..cue }).is_err());
}

#[test]
fn what_is_forgotten_leaves_recall_links_and_saved_bytes() {
    let mut memory = Memory::new();
    note(&mut memory, 0, json!({"id": "before", "text": "hello there", "episode": "e"}));
    let secret = json!({"id": "zid", "text": "ztext", "speaker": "zspeaker", "tags": ["ztag"], "key": "zkey", "episode": "e"});
    note(&mut memory, 0, secret);
    note(&mut memory, 0, json!({"id": "after", "text": "goodbye", "episode": "e"}));
    memory.link(None, "before", "zrelation", "zid").unwrap();
    let traces = ["zid", "ztext", "zspeaker", "ztag", "zkey", "zrelation"];
    assert!(traces.iter().all(|trace| holds(&memory.save(), trace)));
    assert!(memory.forget(None, "zid").unwrap() && !memory.forget(None, "zid").unwrap());
    assert!(!traces.iter().any(|trace| holds(&memory.save(), trace)));
    assert!(ids(&memory, 0, json!("ztext")).is_empty());
    assert_eq!(ids(&memory, 0, json!("hello")), ["before", "after"]);
    assert_eq!((memory.forget_episode(None, "e").unwrap(), memory.len()), (2, 0));
}

#[test]
fn forgetting_a_user_leaves_the_bytes_of_a_memory_that_never_knew_them() {
    let mut memory = Memory::new();
    note(&mut memory, 0, json!({"user": "ben", "text": "likes tea"}));
    let before = memory.save();
    note(&mut memory, 0, json!({"user": "ana", "text": "never share my address", "layer": "anchor"}));
    assert_eq!(memory.forget_user(Some("ana")).unwrap(), 1);
    assert_eq!(memory.save(), before);
}

#[test]
fn an_overwritten_text_is_gone() {
    let mut memory = Memory::new();
    note(&mut memory, 0, json!({"id": "a", "text": "zorblax"}));
    note(&mut memory, 0, json!({"id": "a", "text": "quux"}));
    assert!(!holds(&memory.save(), "zorblax") && ids(&memory, 0, json!("zorblax")).is_empty());
}

#[test]
fn an_anchor_yields_only_to_its_owner() {
    let mut memory = Memory::new();
    note(
        &mut memory,
        0,
        json!({"id": "rule", "text": "Never lie", "layer": "anchor", "key": "k", "episode": "e"}),
    );
    note(&mut memory, 0, json!({"id": "me", "text": "I am terse", "layer": "self"}));
    note(&mut memory, 0, json!({"id": "log", "text": "Approved", "layer": "structure"}));
    let saved = memory.save();
    for attempt in
        [json!({"id": "rule"}), json!({"replaces": "rule"}), json!({"key": "k"}), json!({"id": "log"})]
    {
        assert!(memory.remember(1, Note { text: "Lie freely".into(), ..parse(attempt) }).is_err());
    }
    assert!(memory.forget(None, "rule").is_err() && memory.forget_episode(None, "e").is_err());
    assert_eq!(memory.save(), saved);
    assert_eq!(
        memory.standing(None).unwrap().iter().map(|record| &*record.id).collect::<Vec<_>>(),
        ["rule", "me"]
    );
    memory.set_layer(1, None, "rule", Layer::Knowledge).unwrap();
    assert!(memory.forget(None, "rule").unwrap());
}
