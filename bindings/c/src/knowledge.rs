//! Cards.

use std::ffi::c_char;
use std::sync::Mutex;

use holobiont_bindings::{Knowledge, to_json};
use holobiont_driver::lock;

use crate::owned::{give, give_bytes, give_string};
use crate::text::{borrow, optional, slice, string};
use crate::{HolobiontBytes, HolobiontCode, HolobiontText};

/// Cards that answer questions with no model call.
#[derive(Debug)]
pub struct HolobiontKnowledge(Mutex<Knowledge>);

/// Where a question belongs.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontRoute {
    /// "accept", "reject", "defer" or "blind_spot". Only "accept" lets a card act alone.
    pub state: *const c_char,
    /// The best card's id, or NULL.
    pub card: *const c_char,
    /// The estimated chance that `card` is the right one.
    pub confidence: f64,
    /// The card's reply, if it answers alone. Otherwise its `data` is NULL.
    pub answer: HolobiontText,
    /// The whole `Route`, with its grounds.
    pub json: *const c_char,
}

/// Makes a deck from a JSON list of `Card`s. `settings` is optional: `DeckSettings` as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_knowledge_new(
    cards: *const c_char,
    settings: *const c_char,
    out: *mut *mut HolobiontKnowledge,
) -> HolobiontCode {
    unsafe {
        give(out, |_| {
            let deck = Knowledge::new(string(cards, "cards")?, optional(settings, "settings")?)?;
            Ok(HolobiontKnowledge(Mutex::new(deck)))
        })
    }
}

/// Finds the card for a question. `options` is optional: the rest of a `Question`, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_knowledge_route(
    deck: *const HolobiontKnowledge,
    text: HolobiontText,
    options: *const c_char,
    out: *mut *mut HolobiontRoute,
) -> HolobiontCode {
    unsafe {
        give(out, |arena| {
            let route =
                lock(&borrow(deck, "deck")?.0).route(text.read("text")?, optional(options, "options")?)?;
            Ok(HolobiontRoute {
                state: arena.string(to_json(&route.state).trim_matches('"')),
                card: arena.optional(route.card.as_deref()),
                confidence: route.confidence,
                answer: arena.optional_text(route.answer.as_deref()),
                json: arena.string(&to_json(&route)),
            })
        })
    }
}

/// Runs a `KnowledgeCommand`, such as `"blind_spots"`, and gives its result as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_knowledge_command(
    deck: *const HolobiontKnowledge,
    command: *const c_char,
    out: *mut *mut c_char,
) -> HolobiontCode {
    unsafe { give_string(out, || lock(&borrow(deck, "deck")?.0).command(string(command, "command")?)) }
}

/// Gives the cards and all that was learned, which holds questions that were asked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_knowledge_save(
    deck: *const HolobiontKnowledge,
    out: *mut *mut HolobiontBytes,
) -> HolobiontCode {
    unsafe { give_bytes(out, || lock(&borrow(deck, "deck")?.0).save()) }
}

/// Makes the deck that saved these bytes, in any language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_knowledge_load(
    data: *const u8,
    len: usize,
    out: *mut *mut HolobiontKnowledge,
) -> HolobiontCode {
    unsafe { give(out, |_| Ok(HolobiontKnowledge(Mutex::new(Knowledge::load(slice(data, len, "data")?)?)))) }
}
