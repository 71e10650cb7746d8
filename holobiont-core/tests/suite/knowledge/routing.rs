use holobiont_core::{
    Code,
    knowledge::{Card, DeckSettings, Knowledge, Mode, Question, Reason, State},
    limits,
};
use serde_json::json;

use super::{deck, parse, route, shop};

fn best(deck: &Knowledge, question: &str) -> String {
    route(deck, question).card.as_deref().unwrap_or_default().into()
}

#[test]
fn a_question_written_on_a_card_gets_its_mode() {
    let shop = shop();
    let refund = route(&shop, "  How do I get my MONEY back？");
    assert_eq!(
        (refund.state, refund.mode, refund.why.reason),
        (State::Accept, Some(Mode::Answer), Reason::Verbatim)
    );
    assert_eq!(refund.answer.as_deref(), Some("We refund any order within 30 days.\n- Keep the receipt."));
    let hours = route(&shop, "When are you open?");
    assert_eq!((hours.answer, hours.function.as_deref()), (None, Some("opening_hours")));
    let medical = route(&shop, "which medicine should I take");
    assert_eq!(
        (medical.mode, medical.answer.as_deref()),
        (Some(Mode::Decline), Some("Please ask a doctor."))
    );
}

#[test]
fn without_evidence_a_paraphrase_is_only_context() {
    let shop = shop();
    let route = route(&shop, "can I have a refund?");
    assert_eq!(
        (route.state, route.card.as_deref(), route.why.reason),
        (State::Defer, Some("refund"), Reason::Uncalibrated)
    );
    assert_eq!((route.mode, &route.answer), (Some(Mode::Context), &None));
    let context = shop.context(&route).unwrap();
    assert!(context.contains("within 30 days") && context.contains("Not for: gift card"), "{context}");
    assert!(!context.contains("Parcels"), "{context}");
}

#[test]
fn symbols_keep_questions_apart() {
    let deck = deck(json!([{"id": "cpp", "when": ["what is C++"], "answer": "A language."}]));
    assert_eq!(route(&deck, "What is C++?").state, State::Accept);
    assert_ne!(route(&deck, "What is C#?").state, State::Accept);
}

#[test]
fn an_exclusion_beats_any_score() {
    assert_eq!(route(&shop(), "refund gift card").state, State::Reject);
    let route = route(&shop(), "I want a refund of my Gift Cards");
    assert_eq!((route.state, route.card, route.mode), (State::Reject, None, None));
    assert_eq!((&*route.why.excluded[0].card, &*route.why.excluded[0].phrase), ("refund", "gift card"));
}

#[test]
fn excluded_siblings_make_way_however_many_they_are() {
    let siblings = (0..40)
        .map(|n| json!({"id": format!("area{n}"), "title": "triangle angles sum", "not_when": ["angles"]}));
    let angles = json!({"id": "angles", "when": ["the sum of the angles in a triangle or a polygon"]});
    assert_eq!(best(&deck(siblings.chain([angles]).collect()), "triangle angles sum"), "angles");
}

#[test]
fn rivals_defer_with_the_words_that_separate_them_and_both_at_once_is_a_blind_spot() {
    let deck = deck(json!([
        {"id": "dijkstra", "when": ["shortest path in a weighted graph"], "not_when": ["unweighted"]},
        {"id": "bfs", "when": ["shortest path in an unweighted graph"], "not_when": ["weighted"]},
    ]));
    let explained = deck.explain(&"shortest path in a graph".into()).unwrap();
    assert_eq!(explained.route.why.reason, Reason::Ambiguous);
    let mut words: Vec<_> =
        explained.choices.iter().map(|(card, words)| (&**card, words.join(" "))).collect();
    words.sort();
    assert_eq!(words, [("bfs", "unweighted".into()), ("dijkstra", "weighted".into())]);
    assert_eq!(best(&deck, "shortest path in a graph: unweighted"), "bfs");
    let both = route(&deck, "shortest path in a weighted and unweighted graph");
    assert_eq!((both.state, both.why.reason), (State::BlindSpot, Reason::Contradiction));
}

#[test]
fn typos_and_word_forms_find_their_card() {
    let shop = shop();
    assert_eq!(best(&shop, "refunded?"), "refund");
    let explained = shop.explain(&"where is my pracel, zorblax".into()).unwrap();
    assert_eq!(explained.route.card.as_deref(), Some("delivery"));
    assert_eq!(
        (explained.matched.join(" "), explained.unknown.join(" ")),
        ("parcel".into(), "zorblax".into())
    );
}

#[test]
fn synonyms_serve_matching_and_exclusion() {
    let mut shop = shop();
    assert_eq!(route(&shop, "reimburse me").state, State::BlindSpot);
    shop.configure(parse(json!({"synonyms": {"reimburse": "refund", "Store credit": "gift card"}}))).unwrap();
    assert_eq!(best(&shop, "reimburse me"), "refund");
    assert_eq!(route(&shop, "reimburse my store credits").state, State::Reject);
}

#[test]
fn chinese_needs_no_spaces() {
    let deck = deck(json!([
        {"id": "area", "title": "三角形面积", "not_when": ["内角"]},
        {"id": "angles", "title": "三角形内角和"},
        {"id": "river", "title": "长江", "text": "长江是亚洲最长的河流，流经十一个省。"},
    ]));
    assert_eq!(best(&deck, "三角形的面积怎么算？"), "area");
    assert_eq!(best(&deck, "三角形面积和内角"), "angles");
    assert_eq!(best(&deck, "亚洲最长的河流是哪条"), "river");
}

#[test]
fn an_answer_is_matched_only_when_nothing_else_can_be() {
    assert_eq!(route(&shop(), "working days").state, State::BlindSpot);
    let deck = deck(json!([{"title": "Delivery", "answer": "Three working days."}]));
    assert_eq!(best(&deck, "working days"), "Delivery");
}

#[test]
fn a_domain_keeps_out_the_cards_of_others() {
    let deck = deck(json!([
        {"id": "bank", "when": ["reset my password"], "domain": "bank"},
        {"id": "mail", "when": ["reset my password"], "domain": "mail"},
    ]));
    assert_eq!(route(&deck, "reset my password").why.reason, Reason::Ambiguous);
    let route = deck.peek(&parse(json!({"text": "reset my password", "domain": "Mail"}))).unwrap();
    assert_eq!((route.state, route.card.as_deref()), (State::Accept, Some("mail")));
}

#[test]
fn embeddings_find_a_card_that_shares_no_word() {
    let deck = deck(json!([
        {"id": "refund", "when": ["refund"], "embeddings": [[3, 0]]},
        {"id": "hours", "when": ["opening hours"], "embeddings": [[0, 1]]},
    ]));
    let route = deck.peek(&parse(json!({"text": "reimburse", "embedding": [9, 1]}))).unwrap();
    assert_eq!((route.state, route.card.as_deref()), (State::Defer, Some("refund")));
    for embedding in [vec![1.0], vec![0.0, 0.0], vec![f32::NAN, 1.0], vec![]] {
        let error = deck.peek(&Question { embedding: Some(embedding), .."refund".into() }).unwrap_err();
        assert_eq!(error.code, Code::InvalidValue);
    }
}

#[test]
fn blind_spots_are_counted_and_bounded() {
    let mut shop = shop();
    shop.configure(DeckSettings { blind_spots: 8, ..DeckSettings::default() }).unwrap();
    for question in ["Do you sell bicycles?", "do you sell bicycles", "I want a refund", "", "?"] {
        shop.route(question).unwrap();
    }
    assert_eq!(shop.blind_spots().len(), 1);
    (0..100).for_each(|n| drop(shop.route(&*format!("zorblax {n}")).unwrap()));
    let spots = shop.blind_spots();
    assert_eq!((spots.len(), &*spots[0].question, spots[0].count), (8, "Do you sell bicycles?", 2));
    assert_eq!(&*spots[7].question, "zorblax 99");
    assert!(shop.dismiss_blind_spot("ZORBLAX 99") && !shop.dismiss_blind_spot("zorblax 99"));
}

#[test]
fn a_question_too_long_to_read_is_never_answered_alone() {
    let mut shop = shop();
    shop.configure(DeckSettings { precision: 0.0, ..DeckSettings::default() }).unwrap();
    assert_eq!(route(&shop, "refund please").state, State::Accept);
    let half = "I want a refund. ".repeat(limits::QUESTION_BYTES);
    assert_eq!(route(&shop, &format!("{half} gift card {half}")).why.reason, Reason::TooLong);
}

#[test]
fn bad_cards_are_refused_by_name_and_change_nothing() {
    let mut shop = shop();
    let saved = shop.save();
    for (card, cause) in [
        (json!({"when": ["hello"]}), "needs an id or a title"),
        (json!({"id": "refund", "not_when": ["?"]}), "card \"refund\": the not_when"),
        (json!({"id": "x", "embeddings": [[1, 2], [1]]}), "one embedding model"),
        (json!({"id": "x", "answer": "a".repeat(limits::CARD_BYTES + 1)}), "the limit is"),
    ] {
        let message = shop.add(parse(card)).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
    let twins = [Card::new("a", [], ""), Card::new("a", [], "")];
    assert!(shop.set_cards(twins.clone()).is_err() && Knowledge::new(twins).is_err());
    assert!(shop.configure(DeckSettings { precision: 90.0, ..DeckSettings::default() }).is_err());
    assert_eq!(shop.save(), saved);
}
