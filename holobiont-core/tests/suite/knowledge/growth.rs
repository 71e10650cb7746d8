use holobiont_core::knowledge::{Change, Gap, Question, Standing, State, Subject, Verdict};

use super::*;

const PARKING: [&str; 3] = ["is there parking nearby", "where can I park", "is parking free"];
const DRAFT: &str = "Title: Parking\nQuestion: Do you have a car park?\nAnswer: Park behind the shop.";

fn asked(mut deck: Knowledge, user: &str, questions: &[&str]) -> Knowledge {
    for text in questions {
        let route = deck.route(Question { user: Some(user.into()), ..(*text).into() }).unwrap();
        assert_eq!(route.state, State::BlindSpot, "{text}");
    }
    deck
}

#[track_caller]
fn only_gap(deck: &Knowledge) -> Gap {
    let mut gaps = deck.scan(2).gaps;
    assert_eq!(gaps.len(), 1, "{gaps:#?}");
    gaps.remove(0)
}

fn with_proposal(reply: &str) -> Knowledge {
    let mut deck = asked(shop(), "ana", &PARKING);
    let proposal = deck.propose(&only_gap(&deck), reply, true).unwrap();
    assert_eq!((proposal.number, proposal.status), (1, Standing::Pending), "{proposal:#?}");
    deck
}

#[test]
fn like_questions_form_one_gap_and_the_draft_never_sees_every_third() {
    let deck = asked(shop(), "ana", &[&PARKING[..], &["who won the cup"]].concat());
    let gap = only_gap(&deck);
    let prompt = gap.prompt.unwrap();
    assert!(
        prompt.contains(PARKING[0]) && prompt.contains(PARKING[1]) && prompt.contains("refund: We refund")
    );
    assert_eq!(&*gap.held_out[0].question, PARKING[2]);
    assert!(!prompt.contains(PARKING[2]) && !prompt.contains("cup"));
    assert_eq!((deck.scan(2).rare, deck.scan(1).gaps.len()), (1, 2));
    assert!(shop().scan(1).gaps.is_empty());
}

#[test]
fn a_dry_run_changes_nothing() {
    let mut deck = asked(shop(), "ana", &PARKING);
    let before = deck.save();
    let proposal = deck.propose(&only_gap(&deck), DRAFT, false).unwrap();
    assert_eq!((proposal.number, proposal.status, proposal.change), (0, Standing::Pending, Change::NewCard));
    assert_eq!(deck.save(), before);
}

#[test]
fn a_draft_says_nothing_until_it_is_approved_and_a_roll_back_undoes_it() {
    let mut deck = Knowledge::load(&with_proposal(DRAFT).save()).unwrap();
    assert_eq!(route(&deck, PARKING[0]).state, State::BlindSpot);
    assert_eq!((deck.scan(2).gaps.len(), deck.scan(2).handled), (0, 1));

    deck.approve(1, None).unwrap();
    assert_eq!(route(&deck, PARKING[0]).answer.as_deref(), Some("Park behind the shop."));
    assert_eq!((deck.check().tests, deck.check().passed), (1, 1));
    assert!(deck.approve(1, None).unwrap_err().message.contains("it is approved"));

    deck.roll_back(1).unwrap();
    assert!(deck.cards().eq(shop().cards()));
    assert!(deck.scan(2).gaps.is_empty());
}

#[test]
fn a_model_that_does_not_know_leaves_the_answer_to_the_owner() {
    let mut deck = with_proposal("**Title:** Parking\n**Answer:** UNKNOWN");
    assert!(deck.approve(1, None).unwrap_err().message.contains("no answer yet"));
    deck.approve(1, Some("Two hours are free.")).unwrap();
    assert_eq!(&*deck.card("parking").unwrap().answer, "Two hours are free.");
}

#[test]
fn replies_are_read_as_models_write_them() {
    let mut deck = asked(shop(), "ana", &PARKING);
    let gap = only_gap(&deck);
    for (reply, title, answer) in [
        (
            "Sure!\n```\n1. Title: \"Parking\"\n2. Answer:\nBehind the shop.\n```",
            "Parking",
            "Behind the shop.",
        ),
        ("Behind the shop. Note: it is free.", "", "Behind the shop. Note: it is free."),
        ("Title: Boiling eggs\nAnswer: Here.\nTitle: Hats\nAnswer: No.", "", "Here."),
        ("Title: Parking\n\nAnswer: Here.\n\nI hope this helps!", "Parking", "Here."),
        ("Card: no-such-card\nTitle: Parking\nAnswer: Here.", "Parking", "Here."),
    ] {
        let card = deck.propose(&gap, reply, false).unwrap().card;
        assert_eq!((&*card.title, &*card.answer), (title, answer), "{reply}");
    }
    assert_eq!(deck.propose(&gap, " ", false).unwrap().status, Standing::Failed);
}

#[test]
fn a_model_may_name_a_card_that_has_the_answer() {
    let mut deck = asked(shop(), "ana", &["reimburse me", "can you reimburse this"]);
    assert_eq!(deck.propose(&only_gap(&deck), "Card: refund", true).unwrap().change, Change::Examples);
    deck.approve(1, None).unwrap();
    assert_eq!(route(&deck, "please reimburse my purchase").card.as_deref(), Some("refund"));

    let mut afresh: Vec<_> = shop().cards().cloned().collect();
    deck.growth().apply(&mut afresh);
    deck.growth().apply(&mut afresh);
    assert!(deck.cards().eq(&afresh));
    deck.roll_back(1).unwrap();
    assert!(deck.cards().eq(shop().cards()));
}

#[test]
fn a_draft_that_takes_another_cards_questions_fails() {
    let greedy = "Title: Parking\nQuestion: is my parcel late\nAnswer: Yes.";
    let mut tested = shop();
    let delivery =
        Card { tests: vec!["is the parcel late".into()], ..tested.card("delivery").unwrap().clone() };
    tested.add(delivery).unwrap();
    let mut taught = shop();
    taught.feedback("is the parcel late", Verdict::Right("delivery".into())).unwrap();
    for deck in [tested, taught] {
        let mut deck = asked(deck, "ana", &PARKING);
        let proposal = deck.propose(&only_gap(&deck), greedy, true).unwrap();
        assert_eq!((proposal.status, proposal.tried), (Standing::Failed, 1));
        assert!(proposal.faults[0].contains("\"is the parcel late\" would go to card \"parking\""));
        assert!(deck.approve(1, None).is_err());
        assert!(deck.scan(2).gaps.is_empty());
        assert_eq!(asked(deck, "ana", &["can I park there"]).scan(2).gaps.len(), 1);
    }
    let mut deck = asked(shop(), "ana", &PARKING);
    for copy in ["Title: Parking\nQuestion: track my parcel\nAnswer: Yes.", "Title: Refunds\nAnswer: Yes."] {
        assert_eq!(deck.propose(&only_gap(&deck), copy, false).unwrap().status, Standing::Failed, "{copy}");
    }
}

#[test]
fn a_draft_must_catch_questions_that_it_never_saw() {
    let mut deck = asked(shop(), "ana", &PARKING);
    let mut gap = only_gap(&deck);
    gap.held_out[0].question = "room for my van".into();
    assert!(deck.propose(&gap, DRAFT, false).unwrap().faults[0].contains("catches 0 of 1"));
}

#[test]
fn approval_tries_the_change_again() {
    let mut deck = with_proposal(DRAFT);
    deck.add(Card::new("cars", [PARKING[0]], "No.")).unwrap();
    assert!(deck.approve(1, None).unwrap_err().message.contains("no longer passes"));
    assert_eq!(deck.reject(1).unwrap().status, Standing::Rejected);
}

#[test]
fn a_card_that_catches_too_much_gets_an_exclusion_before_the_deck_may_grow() {
    let mut deck = shop();
    let tests = parse(json!([{"question": "a refund for my voucher", "excluded": true}, "refund my order"]));
    deck.add(Card { tests, ..deck.card("refund").unwrap().clone() }).unwrap();
    let mut deck = asked(deck, "ana", &PARKING);
    let [narrow, widen] = &deck.scan(2).gaps[..] else { panic!("{:#?}", deck.scan(2)) };
    assert!(deck.propose(widen, DRAFT, false).unwrap().faults[0].contains("turns away only 0 of its 1"));

    assert_eq!(deck.propose(narrow, "", true).unwrap().card.not_when, ["voucher".into()]);
    deck.approve(1, None).unwrap();
    assert_eq!(deck.check().passed, 2);
    assert_eq!(deck.propose(widen, DRAFT, false).unwrap().status, Standing::Pending);
}

#[test]
fn wrong_answers_that_share_a_word_suggest_it_as_an_exclusion() {
    let mut deck = shop();
    deck.feedback("I want a tax refund", Verdict::Wrong("refund".into())).unwrap();
    assert!(deck.scan(2).gaps.is_empty());
    deck.feedback("how do I get my money back from the tax office", Verdict::Wrong("refund".into())).unwrap();
    assert_eq!(&*only_gap(&deck).exclusion.unwrap().phrase, "tax");
}

#[test]
fn a_new_card_overrules_feedback_that_there_was_none() {
    let mut deck = shop();
    PARKING.iter().for_each(|text| deck.feedback(*text, Verdict::NoCard).unwrap());
    deck.propose(&only_gap(&deck), DRAFT, true).unwrap();
    deck.approve(1, None).unwrap();
    assert_eq!(route(&deck, PARKING[0]).state, State::Accept);
    assert_eq!(deck.check().passed, 1);
}

#[test]
fn what_cannot_be_drafted_is_left_to_the_owner() {
    let mut deck = with_proposal(DRAFT);
    deck.approve(1, None).unwrap();
    deck.add(Card::new("twin", ["track my parcel"], "Online.")).unwrap();
    (0..3).for_each(|_| deck.observe(Subject::Card, "parking", 0.0).unwrap());
    let manual = deck.scan(2).manual.join("\n");
    assert!(manual.contains("also claims") && manual.contains("rolling back proposal 1"), "{manual}");
}

#[test]
fn forgetting_a_user_reaches_proposals_and_the_cards_that_they_made() {
    for approved in [false, true] {
        let mut deck = with_proposal(DRAFT);
        if approved {
            deck.approve(1, None).unwrap();
        }
        deck.forget_user("ana");
        assert!(!PARKING.iter().chain(&["ana"]).any(|text| holds(&deck.save(), text)));
        assert_eq!(deck.card("parking").is_some(), approved);
    }
}
