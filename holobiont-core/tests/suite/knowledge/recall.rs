use holobiont_core::{
    Code,
    knowledge::{Cue, Filter, Layer, Memory, MemorySettings, Note, Via},
};
use serde_json::json;

use super::{DAY, ids, note, parse};

fn with_facts(facts: &[&str]) -> Memory {
    let mut memory = Memory::new();
    for (id, fact) in facts.iter().enumerate() {
        note(&mut memory, id as u64, json!({"id": id.to_string(), "text": fact}));
    }
    memory
}

#[test]
fn the_best_match_comes_first_and_grammar_alone_finds_nothing() {
    let memory = with_facts(&[
        "Ana moved to Porto in May",
        "Ben is allergic to nuts",
        "Ana has a cat",
        "小李住在上海",
    ]);
    assert_eq!(ids(&memory, 9, json!("where did Ana move?")), ["0", "2"]);
    assert_eq!(ids(&memory, 9, json!("小李住哪里？")), ["3"]);
    assert!(ids(&memory, 9, json!("what is the weather in Oslo")).is_empty());
    assert!(ids(&memory, 9, json!({"text": "Ana", "k": 0})).is_empty());
}

#[test]
fn a_match_brings_the_turns_around_it_but_not_another_episode() {
    let mut memory = Memory::new();
    for (id, episode, text) in
        [("q", "a", "Which wine goes with trout?"), ("x", "b", "Hello"), ("r", "a", "A dry Riesling.")]
    {
        note(&mut memory, 0, json!({"id": id, "episode": episode, "text": text}));
    }
    let recalled = memory.recall(0, "wine for trout").unwrap();
    let found: Vec<_> = recalled.iter().map(|item| (&*item.id, item.via)).collect();
    assert_eq!(found, [("q", Via::Match), ("r", Via::Neighbour)]);
    assert!(1.0 > recalled[0].score && recalled[0].score > recalled[1].score);
}

#[test]
fn links_are_followed_both_ways() {
    let mut memory = with_facts(&["The launch slipped", "A supplier went bankrupt"]);
    memory.link(None, "0", "because", "1").unwrap();
    assert_eq!(ids(&memory, 9, json!("launch")), ["0", "1"]);
    assert_eq!(ids(&memory, 9, json!("supplier")), ["1", "0"]);
    assert_eq!(memory.link(None, "0", "because", "7").unwrap_err().code, Code::UnknownId);
}

#[test]
fn a_changed_fact_is_found_by_its_old_words_and_keeps_its_history() {
    for (first, second) in
        [(json!("home"), json!({"key": "home"})), (json!(null), json!({"replaces": "old"}))]
    {
        let mut memory = Memory::new();
        note(&mut memory, 0, json!({"id": "old", "text": "She lives in Lisbon", "key": first}));
        let change = Note {
            id: Some("new".into()),
            text: "Moved to Porto".into(),
            layer: Layer::Context,
            ..parse(second)
        };
        memory.remember(DAY, change).unwrap();
        let recalled = memory.recall(900 * DAY, "where does she live").unwrap();
        assert_eq!(
            recalled.iter().map(|item| (&*item.id, item.via)).collect::<Vec<_>>(),
            [("new", Via::Revision)]
        );
        let history = memory.timeline(DAY, None, &Filter { history: true, ..Filter::default() }).unwrap();
        assert_eq!(history.iter().map(|record| record.outdated).collect::<Vec<_>>(), [true, false]);
        memory.forget(None, "new").unwrap();
        assert!(ids(&memory, DAY, json!("where does she live")).is_empty(), "the old fact came back");
    }
}

#[test]
fn a_fact_that_changes_back_is_current_again_and_its_versions_crowd_out_nothing() {
    let mut memory = with_facts(&["The thermostat is in the hall, behind the big green door"]);
    for round in 0..99 {
        note(&mut memory, round, json!({"text": format!("thermostat {}", 18 + round % 2), "key": "heat"}));
    }
    let recalled = memory.recall(99, "thermostat").unwrap();
    assert_eq!((recalled.len(), &*recalled[0].text), (2, "thermostat 18"));
}

#[test]
fn a_restatement_outranks_what_it_restates_with_no_key() {
    let memory =
        with_facts(&["Ana lives in Lisbon", "Ana lives in Porto since last spring", "Ana owns a boat"]);
    assert_eq!(ids(&memory, 9, json!("where does Ana live?")), ["1", "0", "2"]);
    assert_eq!(ids(&memory, 9, json!("did Ana live in Lisbon?"))[0], "0");
}

#[test]
fn context_fades_by_elapsed_time_and_nothing_else_does() {
    let mut memory = Memory::new();
    note(&mut memory, 0, json!({"id": "fact", "text": "tea is hot"}));
    note(&mut memory, 0, json!({"id": "kept", "text": "tea at noon", "layer": "context", "protected": true}));
    note(&mut memory, 0, json!({"id": "turn", "text": "tea", "layer": "context"}));
    note(
        &mut memory,
        0,
        json!({"id": "vital", "text": "tea makes him ill", "layer": "context", "importance": 1}),
    );
    let rank =
        |day: u64, id: &str| ids(&memory, day * DAY, json!("tea")).iter().position(|found| found == id);
    assert!(rank(0, "turn") < rank(0, "fact") && rank(20, "turn") > rank(20, "fact"));
    assert!(rank(25, "turn").is_none() && rank(25, "vital").is_some());
    assert_eq!(ids(&memory, 9000 * DAY, json!("tea")), ["kept", "fact"]);
    assert_eq!((memory.sweep(25 * DAY), memory.len()), (1, 3));
}

#[test]
fn context_that_is_used_stays_fresh_and_becomes_knowledge() {
    let mut memory = Memory::new();
    note(&mut memory, 0, json!({"id": "used", "text": "the gate code is 4711", "layer": "context"}));
    note(&mut memory, 0, json!({"id": "idle", "text": "nice weather", "layer": "context"}));
    for (day, layer) in [(20, Layer::Context), (40, Layer::Knowledge)] {
        assert_eq!(memory.recall(day * DAY, "gate code").unwrap().len(), 1);
        assert_eq!(memory.get(None, "used").unwrap().layer, layer);
    }
    memory.sweep(999 * DAY);
    assert!(memory.get(None, "used").is_some() && memory.get(None, "idle").is_none());
}

#[test]
fn only_the_newest_context_is_kept_even_if_the_clock_goes_back() {
    let mut memory =
        Memory::with_settings(MemorySettings { context_records: 3, ..MemorySettings::default() }).unwrap();
    for n in 0..300 {
        note(
            &mut memory,
            if n < 299 { n } else { 0 },
            json!({"text": format!("turn {n}"), "layer": "context", "episode": "e"}),
        );
    }
    let timeline = memory.timeline(300, None, &parse(json!({"episode": "e"}))).unwrap();
    assert_eq!(
        timeline.iter().map(|record| &*record.text).collect::<Vec<_>>(),
        ["turn 299", "turn 297", "turn 298"]
    );
}

#[test]
fn a_repeat_reinforces_but_a_changed_digit_is_news() {
    let mut memory = Memory::new();
    let id = memory.remember(0, "My PIN hint is 1234").unwrap();
    assert_eq!(memory.remember(5, "my pin hint is 1234.").unwrap(), id);
    assert_eq!(memory.get(None, &id).unwrap().uses, 1);
    assert_ne!(memory.remember(6, "My PIN hint is 1235").unwrap(), id);
}

#[test]
fn the_token_budget_is_never_passed() {
    let memory = with_facts(&[&"budget ".repeat(50), "budget talks", "a budget of ten tokens, more or less"]);
    let within = |tokens: usize| ids(&memory, 9, json!({"text": "budget", "tokens": tokens})).len();
    assert_eq!([2, 3, 11, 12, 100].map(within), [0, 1, 1, 2, 3]);
}

#[test]
fn a_filter_reaches_past_any_number_of_better_matches() {
    let mut memory = Memory::new();
    note(&mut memory, 0, json!({"id": "tagged", "text": "an old and wordy report on sales", "tags": ["q1"]}));
    (1..600).for_each(|n| drop(note(&mut memory, n, json!({"text": format!("report {n}")}))));
    assert_eq!(ids(&memory, 600, json!({"text": "report", "filter": {"tags": ["q1"]}})), ["tagged"]);
    assert_eq!(ids(&memory, 600, json!({"text": "report", "filter": {"until": 1}})), ["tagged"]);
}

#[test]
fn embeddings_recall_what_shares_no_word() {
    let mut memory = Memory::new();
    note(&mut memory, 0, json!({"id": "pet", "text": "Rex is a beagle", "embedding": [2, 0]}));
    note(&mut memory, 0, json!({"id": "job", "text": "Ana teaches", "embedding": [0, 1]}));
    assert_eq!(ids(&memory, 0, json!({"text": "dog", "embedding": [5, 1], "k": 1})), ["pet"]);
    let wrong_width = Cue { embedding: Some(vec![1.0]), .."dog".into() };
    assert_eq!(memory.peek(0, &wrong_width).unwrap_err().code, Code::InvalidValue);
}
