//! The intuition network.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;

use holobiont_bindings::core::intuition::Answer;
use holobiont_bindings::{Code, Intuition, Result, from_json, to_json};
use holobiont_driver::{contemplate, lock};

use crate::error::{attempt, invalid};
use crate::owned::{Arena, give, give_bytes, give_string};
use crate::text::{borrow, optional, slice, string};
use crate::{HolobiontBytes, HolobiontCode, HolobiontRequest, HolobiontText};

/// Learns to label texts.
#[derive(Debug)]
pub struct HolobiontIntuition(Mutex<Intuition>);

/// The label that a network would give.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontGuess {
    /// NULL if nothing that it has learned bears on the text.
    pub label: *const c_char,
    /// The estimated probability that the label is right.
    pub confidence: f64,
    /// Whether guesses like this one have proved right often enough.
    pub sure: bool,
}

/// Answers a network's question about `text` with an `Answer` as JSON: `{"label": "…"}`, `"no_label"`,
/// `{"failed": "…"}`, or `{"reply": {"text": "…"}}` from a model that was sent `request`. The string stays
/// yours, and is copied as soon as you return.
pub type HolobiontTeacher = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        text: HolobiontText,
        request: *const HolobiontRequest,
    ) -> *const c_char,
>;

unsafe fn vector<'a>(embedding: *const f32, dimensions: usize) -> Result<Option<&'a [f32]>> {
    (dimensions > 0).then(|| unsafe { slice(embedding, dimensions, "embedding") }).transpose()
}

/// Makes a network that knows nothing yet. `settings` is optional: `IntuitionSettings` as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_intuition_new(
    settings: *const c_char,
    out: *mut *mut HolobiontIntuition,
) -> HolobiontCode {
    unsafe {
        give(out, |_| Ok(HolobiontIntuition(Mutex::new(Intuition::new(optional(settings, "settings")?)?))))
    }
}

/// Learns one example. With 0 `dimensions` there is no `embedding`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_intuition_teach(
    network: *const HolobiontIntuition,
    text: HolobiontText,
    label: *const c_char,
    embedding: *const f32,
    dimensions: usize,
) -> HolobiontCode {
    attempt(|| unsafe {
        lock(&borrow(network, "network")?.0).teach(
            text.read("text")?,
            string(label, "label")?,
            vector(embedding, dimensions)?,
        )
    })
}

/// Gives the label that the network would give. With 0 `dimensions` there is no `embedding`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_intuition_guess(
    network: *const HolobiontIntuition,
    text: HolobiontText,
    embedding: *const f32,
    dimensions: usize,
    out: *mut *mut HolobiontGuess,
) -> HolobiontCode {
    unsafe {
        give(out, |arena| {
            let guess = lock(&borrow(network, "network")?.0)
                .guess(text.read("text")?, vector(embedding, dimensions)?)?;
            Ok(HolobiontGuess {
                label: arena.optional(guess.label.as_deref()),
                confidence: guess.confidence,
                sure: guess.sure,
            })
        })
    }
}

/// Labels a text and learns from it, asking `teacher` at most `depth` times. Gives a `Reflection` as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_intuition_contemplate(
    network: *const HolobiontIntuition,
    text: HolobiontText,
    depth: u32,
    teacher: HolobiontTeacher,
    user: *mut c_void,
    out: *mut *mut c_char,
) -> HolobiontCode {
    unsafe {
        give_string(out, || {
            let teacher = teacher.ok_or_else(|| invalid("teacher", "is NULL"))?;
            let reflection =
                contemplate(&borrow(network, "network")?.0, text.read("text")?, depth, |question| {
                    let mut arena = Arena::default();
                    let request = HolobiontRequest::new(&question.request.clone().into(), &mut arena);
                    string(teacher(user, arena.text(&question.text), &request), "the teacher's answer")
                        .and_then(|answer| from_json(answer, Code::InvalidValue))
                        .unwrap_or_else(|error| Answer::Failed(error.message))
                })?;
            Ok(to_json(&reflection))
        })
    }
}

/// Runs an `IntuitionCommand`, such as `"status"`, and gives its result as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_intuition_command(
    network: *const HolobiontIntuition,
    command: *const c_char,
    out: *mut *mut c_char,
) -> HolobiontCode {
    unsafe { give_string(out, || lock(&borrow(network, "network")?.0).command(string(command, "command")?)) }
}

/// Gives all of the network's state, which holds the texts that it was taught.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_intuition_save(
    network: *const HolobiontIntuition,
    out: *mut *mut HolobiontBytes,
) -> HolobiontCode {
    unsafe { give_bytes(out, || lock(&borrow(network, "network")?.0).save()) }
}

/// Makes the network that saved these bytes, in any language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_intuition_load(
    data: *const u8,
    len: usize,
    out: *mut *mut HolobiontIntuition,
) -> HolobiontCode {
    unsafe { give(out, |_| Ok(HolobiontIntuition(Mutex::new(Intuition::load(slice(data, len, "data")?)?)))) }
}
