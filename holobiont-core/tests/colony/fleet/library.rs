//! Cards, memories, personas and lessons in a fleet.

use holobiont_core::knowledge::{DeckEdit, MemoryEdit, Persona, Subject};
use holobiont_core::*;
use serde_json::json;

use super::plain;
use super::world::World;
use crate::knowledge::{REFUND, note, of, remember, shop};
use crate::sim::*;

#[test]
fn cards_and_personas_reach_every_replica_and_of_two_edits_one_wins_everywhere() {
    let mut world = World::new(&shop(json!({})), 2, 0);
    let bare = world.add(&config(&["m"]));
    assert_eq!(world.run(bare, "I want a refund".into()).answer.as_deref(), Some(REFUND));
    for at in 0..3 {
        world.colony(at).set_persona(Persona::new("mira", format!("Version {at}"))).unwrap();
    }
    world.colony(1).edit_knowledge(DeckEdit::Remove("refund".into())).unwrap();
    world.pass(1500);
    let personas = [0, 1, 2].map(|at| world.colony(at).personas().cloned().collect::<Vec<_>>());
    assert!(personas.iter().all(|own| own.len() == 1 && *own == personas[0]));
    assert!((0..3).all(|at| world.colony(at).knowledge().card("refund").is_none()));
}

#[test]
fn feedback_at_one_replica_moves_a_cards_trust_at_all() {
    let mut world = World::new(&shop(json!({})), 2, 0);
    let trust = |world: &mut World, at| world.colony(at).knowledge().trust(Subject::Card, "refund");
    let (before, id) = (trust(&mut world, 0), world.run(0, "I want a refund".into()).id);
    world.rate(1, id, 0.0).unwrap();
    world.pass(1500);
    assert!(trust(&mut world, 0) != before && trust(&mut world, 0) == trust(&mut world, 1));
}

#[test]
fn a_memory_is_there_for_the_next_turn_however_large_the_library() {
    let mut world = World::new(&plain(), 2, 0);
    remember(world.colony(0), note("bo", &"x".repeat(1 << 20)));
    world.pass(1500);
    let read = world.nodes[1].bytes_read;
    remember(world.colony(0), note("ana", "Ana lives in Porto"));
    world.pass(300);
    world.run(1, of("ana", "Where does Ana live?"));
    assert!(world.nodes[1].sim.calls[0].prompt().contains("Porto"));
    assert!(world.nodes[1].bytes_read - read < 1 << 19, "it did not wait for the whole library");
}

#[test]
fn forgetting_reaches_the_store_and_every_replica_and_nothing_brings_the_text_back() {
    let mut world = World::new(&shop(json!({})), 3, 0);
    remember(world.colony(0), note("ana", "PRIVATE home"));
    let id = remember(world.colony(0), note("bo", "PRIVATE work"));
    world.colony(0).teach("PRIVATE card was declined", "payments").unwrap();
    world.run(0, Task { key: Some("k".into()), ..of("ana", "PRIVATE question") });
    world.pass(1500);
    assert!(world.store.holds("PRIVATE"));
    world.nodes[2].cut_until = world.elapsed + 1000;
    world.colony(1).forget_user("ana").unwrap();
    world.colony(1).edit_memory(START, None, MemoryEdit::Forget { user: Some("bo".into()), id }).unwrap();
    assert_eq!(world.colony(1).forget(intuition::Forget::Label("payments".into())), Ok(1));
    world.pass(2000);
    assert!(!world.holds("PRIVATE"));
    world.lose_everything();
    world.pass(4000);
    assert!(!world.holds("PRIVATE"));
}

#[test]
fn a_user_can_be_forgotten_at_a_replica_that_has_not_heard_of_them() {
    let mut world = World::new(&Config { intuition: teacher(), ..shop(json!({})) }, 2, 0);
    let (queen, other) = (world.queen(), 1 - world.queen());
    world.nodes[other].cut_until = world.elapsed + 2000;
    world.nodes[queen].sim.model = Box::new(|_| say("payments"));
    world.run(queen, Task { key: Some("k".into()), ..of("ana", "PRIVATE question") });
    assert!(world.holds("PRIVATE"));
    world.colony(other).forget_user("ana").unwrap();
    world.pass(4000);
    assert!(!world.holds("PRIVATE"));
}

fn teacher() -> Recognition {
    Recognition { teacher: Some("m".into()), ..Recognition::default() }
}
