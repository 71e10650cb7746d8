//! Memory.

use std::ffi::c_char;
use std::sync::Mutex;

use holobiont_bindings::{Memory, to_json};
use holobiont_driver::{lock, now};

use crate::owned::{give, give_bytes, give_string};
use crate::text::{borrow, optional, slice, string};
use crate::{HolobiontBytes, HolobiontCode, HolobiontText};

/// Records of what was said, kept apart for each user.
#[derive(Debug)]
pub struct HolobiontMemory(Mutex<Memory>);

/// A record that was recalled.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontRecalled {
    /// Its id.
    pub id: *const c_char,
    /// Its words.
    pub text: HolobiontText,
    /// From 0 to 1. It orders the results of one recall.
    pub score: f64,
}

/// The records that bear on a text.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontRecall {
    /// Best first.
    pub records: *const HolobiontRecalled,
    /// The number of `records`.
    pub count: usize,
    /// The whole list of `Recalled`.
    pub json: *const c_char,
}

/// Makes an empty memory. `settings` is optional: `MemorySettings` as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_memory_new(
    settings: *const c_char,
    out: *mut *mut HolobiontMemory,
) -> HolobiontCode {
    unsafe { give(out, |_| Ok(HolobiontMemory(Mutex::new(Memory::new(optional(settings, "settings")?)?)))) }
}

/// Keeps a text, and gives its id. `options` is optional: the rest of a `Note`, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_memory_remember(
    memory: *const HolobiontMemory,
    text: HolobiontText,
    options: *const c_char,
    out: *mut *mut c_char,
) -> HolobiontCode {
    unsafe {
        give_string(out, || {
            let (text, options) = (text.read("text")?, optional(options, "options")?);
            Ok(lock(&borrow(memory, "memory")?.0).remember(now(), text, options)?.to_string())
        })
    }
}

/// Gives the at most `k` records that bear most on a text. `options` is optional: the rest of a `Cue`, as
/// JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_memory_recall(
    memory: *const HolobiontMemory,
    text: HolobiontText,
    k: usize,
    options: *const c_char,
    out: *mut *mut HolobiontRecall,
) -> HolobiontCode {
    unsafe {
        give(out, |arena| {
            let (text, options) = (text.read("text")?, optional(options, "options")?);
            let found = lock(&borrow(memory, "memory")?.0).recall(now(), text, Some(k), options)?;
            let records = found.iter().map(|record| HolobiontRecalled {
                id: arena.string(&record.id),
                text: arena.text(&record.text),
                score: record.score,
            });
            let records = records.collect();
            Ok(HolobiontRecall {
                records: arena.list(records),
                count: found.len(),
                json: arena.string(&to_json(&found)),
            })
        })
    }
}

/// Runs a `MemoryCommand`, such as `{"forget_user": "ana"}`, and gives its result as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_memory_command(
    memory: *const HolobiontMemory,
    command: *const c_char,
    out: *mut *mut c_char,
) -> HolobiontCode {
    unsafe {
        give_string(out, || lock(&borrow(memory, "memory")?.0).command(now(), string(command, "command")?))
    }
}

/// Gives every record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_memory_save(
    memory: *const HolobiontMemory,
    out: *mut *mut HolobiontBytes,
) -> HolobiontCode {
    unsafe { give_bytes(out, || lock(&borrow(memory, "memory")?.0).save()) }
}

/// Makes the memory that saved these bytes, in any language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_memory_load(
    data: *const u8,
    len: usize,
    out: *mut *mut HolobiontMemory,
) -> HolobiontCode {
    unsafe { give(out, |_| Ok(HolobiontMemory(Mutex::new(Memory::load(slice(data, len, "data")?)?)))) }
}
