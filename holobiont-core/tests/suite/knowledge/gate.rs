use holobiont_core::{
    Code, Rng,
    knowledge::{Card, Knowledge, Question, Reason, State, Subject, Test, Verdict},
    limits,
};
use serde_json::json;

use super::{holds, parse, route, shop};

const CARDS: usize = 12;

/// Made-up traffic. Card `n` owns the words `cNwM`; questions mix those with words of no card.
struct Traffic(Rng);

impl Traffic {
    fn words(&mut self, card: usize, own: usize, other: usize) -> String {
        let mut words: Vec<_> = (0..own).map(|_| format!("c{card}w{}", self.0.below(8))).collect();
        words.extend((0..other).map(|_| format!("x{}", self.0.below(500))));
        words.join(" ")
    }

    fn cards(&mut self, tests: usize) -> Vec<Card> {
        let card = |card| Card {
            when: (0..5).map(|_| self.words(card, 4, 0).into()).collect(),
            tests: (0..tests).map(|_| Test::from(&*self.words(card, 3, 1))).collect(),
            ..Card::new(&card.to_string(), [], "an answer")
        };
        (0..CARDS).map(card).collect()
    }

    /// A question is the likelier to be out of scope, the fewer of a card's words it has.
    fn next(&mut self) -> (String, Verdict) {
        let (card, own) = (self.0.below(CARDS), 1 + self.0.below(4));
        let in_scope = self.0.unit() < [0.1, 0.5, 0.95, 0.99][own - 1];
        let verdict = if in_scope { Verdict::Right(card.to_string().into()) } else { Verdict::NoCard };
        (self.words(card, own, 5 - own), verdict)
    }

    fn teach(&mut self, deck: &mut Knowledge, count: usize) {
        for _ in 0..count {
            let (question, verdict) = self.next();
            deck.feedback(&*question, verdict).unwrap();
        }
    }

    /// Of 600 new questions, how many are answered alone, and how many of those rightly.
    fn measure(&mut self, deck: &Knowledge) -> (usize, usize) {
        let results =
            (0..600).map(|_| self.next()).map(|(question, verdict)| (route(deck, &question), verdict));
        let lone: Vec<_> = results.filter(|(route, _)| route.state == State::Accept).collect();
        let right = lone
            .iter()
            .filter(|(route, verdict)| route.card.clone().map(Verdict::Right).as_ref() == Some(verdict));
        (lone.len(), right.count())
    }
}

#[test]
fn feedback_opens_the_gate_as_far_as_the_precision_allows() {
    let mut traffic = Traffic(Rng::new(1));
    let mut deck = Knowledge::new(traffic.cards(0)).unwrap();
    assert_eq!(traffic.measure(&deck).0, 0);
    traffic.teach(&mut deck, 200);
    let (answered, right) = traffic.measure(&deck);
    assert!(answered > 180 && 10 * right >= 9 * answered, "{right} of {answered}");
    deck.configure(parse(json!({"precision": 0.7}))).unwrap();
    assert!(traffic.measure(&deck).0 > answered + 60);
}

#[test]
fn tests_open_the_gate_for_the_clearest_matches() {
    let mut traffic = Traffic(Rng::new(2));
    let deck = Knowledge::new(traffic.cards(8)).unwrap();
    let (answered, right) = traffic.measure(&deck);
    assert!(answered > 20 && 10 * right >= 9 * answered, "{right} of {answered}");
    assert_eq!(deck.calibration(true).threshold, None, "nothing is known of questions with embeddings");
}

#[test]
fn a_deck_that_is_right_by_chance_stays_silent() {
    let mut traffic = Traffic(Rng::new(3));
    let mut deck = Knowledge::new(traffic.cards(0)).unwrap();
    for _ in 0..150 {
        let (question, verdict) = traffic.next();
        deck.feedback(&*question, if traffic.0.below(3) == 0 { Verdict::NoCard } else { verdict }).unwrap();
    }
    assert_eq!(deck.calibration(false).threshold, None);
}

#[test]
fn one_question_praised_many_times_establishes_only_itself() {
    let mut shop = shop();
    (0..100).for_each(|_| shop.feedback("can I have a refund", Verdict::Right("refund".into())).unwrap());
    assert_eq!(route(&shop, "Can I have a refund?").state, State::Accept);
    assert_eq!(route(&shop, "can I have a refund today").state, State::Defer);
}

#[test]
fn feedback_teaches_the_matching_and_the_last_word_counts() {
    let mut shop = shop();
    let question = "reimburse my purchase";
    assert_eq!(shop.route(question).unwrap().state, State::BlindSpot);
    shop.feedback(question, Verdict::Right("refund".into())).unwrap();
    assert_eq!(route(&shop, "please reimburse").card.as_deref(), Some("refund"));
    assert!(shop.blind_spots().is_empty());
    shop.feedback(question, Verdict::NoCard).unwrap();
    assert_eq!(route(&shop, "please reimburse").state, State::BlindSpot);
    assert_eq!(route(&shop, question).why.reason, Reason::Uncovered);
    assert_eq!(shop.feedback(question, Verdict::Right("nope".into())).unwrap_err().code, Code::UnknownName);
}

#[test]
fn a_wrong_answer_is_not_given_twice() {
    let mut shop = shop();
    let before = route(&shop, "track my parcel please").confidence;
    shop.feedback("track my parcel", Verdict::Wrong("delivery".into())).unwrap();
    assert_ne!(route(&shop, "track my parcel").card.as_deref(), Some("delivery"));
    assert!(route(&shop, "track my parcel please").confidence < before - 0.1);
    assert_eq!(shop.trust(Subject::Card, "delivery").rounds, 1);
    assert_eq!(shop.trust(Subject::Source, "handbook").rounds, 1);
}

#[test]
fn low_trust_demotes_an_answer_until_it_is_mended() {
    let mut shop = shop();
    (0..2).for_each(|_| shop.observe(Subject::Card, "refund", 0.0).unwrap());
    let demoted = route(&shop, "I want a refund");
    assert_eq!((demoted.state, demoted.why.reason, demoted.answer), (State::Defer, Reason::LowTrust, None));
    assert_eq!(route(&shop, "track my parcel").state, State::Accept);
    shop.add(Card { answer: "Within 60 days.".into(), ..shop.card("refund").unwrap().clone() }).unwrap();
    assert_eq!(route(&shop, "I want a refund").state, State::Accept);

    (0..2).for_each(|_| shop.observe(Subject::Source, "handbook", 0.0).unwrap());
    assert_eq!(route(&shop, "track my parcel").why.reason, Reason::LowTrust);
    (0..3).for_each(|_| shop.feedback("track my parcel", Verdict::Right("delivery".into())).unwrap());
    assert_eq!(route(&shop, "track my parcel").state, State::Accept);
    assert_eq!(shop.observe(Subject::Model, "small", f64::NAN).unwrap_err().code, Code::InvalidValue);
}

#[test]
fn forgetting_a_user_undoes_their_lessons_and_blind_spots() {
    let mut shop = shop();
    let by_ana = |text| Question { user: Some("ana".into()), ..Question::from(text) };
    shop.feedback(by_ana("reimburse zorblax"), Verdict::Right("refund".into())).unwrap();
    shop.route(by_ana("quuxify")).unwrap();
    assert!(["zorblax", "quuxify"].iter().all(|word| holds(&shop.save(), word)));
    assert_eq!(shop.forget_user("ana"), 2);
    assert!(!["zorblax", "quuxify", "\"ana\""].iter().any(|word| holds(&shop.save(), word)));
    assert_eq!(route(&shop, "zorblax").card, None);
}

#[test]
fn the_oldest_lessons_make_way() {
    let mut deck = Knowledge::new([Card::new("a", ["alpha"], "A")]).unwrap();
    let mut saved: serde_json::Value = serde_json::to_value(&deck).unwrap();
    let lesson = |n| json!({"question": {"text": format!("q{n}")}, "print": n + 1, "verdict": "no_card"});
    saved["learned"]["lessons"] = (0..limits::LESSONS).map(lesson).collect();
    deck = parse(saved);
    deck.feedback("newest", Verdict::NoCard).unwrap();
    let saved = deck.save();
    assert!(!holds(&saved, "\"q0\"") && holds(&saved, "\"q4000\"") && holds(&saved, "newest"));
}
