//! The router.

use std::ffi::c_char;
use std::sync::Mutex;

use holobiont_bindings::{Router, new_instance, to_json};
use holobiont_driver::lock;

use crate::error::attempt;
use crate::owned::{give, give_bytes, give_string};
use crate::text::{borrow, optional, slice, string};
use crate::{HolobiontBytes, HolobiontCode, HolobiontText};

/// The learning on its own: choose an arm, then tell how it went.
#[derive(Debug)]
pub struct HolobiontRouter(Mutex<Router>);

/// A router's choice.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontChoice {
    /// What `holobiont_router_feedback` takes.
    pub id: *const c_char,
    /// The arm's name.
    pub arm: *const c_char,
    /// The probability with which it was chosen.
    pub probability: f64,
    /// The whole `Choice`, with its grounds and any shadow run.
    pub json: *const c_char,
}

/// Makes a router. `arms` is a JSON list, such as `["small", "large"]`. `routing` is optional: a `Routing`
/// as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_router_new(
    arms: *const c_char,
    routing: *const c_char,
    seed: u64,
    out: *mut *mut HolobiontRouter,
) -> HolobiontCode {
    unsafe {
        give(out, |_| {
            let router =
                Router::new(string(arms, "arms")?, optional(routing, "routing")?, seed, new_instance())?;
            Ok(HolobiontRouter(Mutex::new(router)))
        })
    }
}

/// Chooses an arm. `task_type` and `options`, which are `ChoiceOptions` as JSON, are optional. `text` may
/// be empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_router_choose(
    router: *const HolobiontRouter,
    task_type: *const c_char,
    text: HolobiontText,
    options: *const c_char,
    out: *mut *mut HolobiontChoice,
) -> HolobiontCode {
    unsafe {
        give(out, |arena| {
            let task_type = optional(task_type, "task_type")?.unwrap_or_default();
            let choice = lock(&borrow(router, "router")?.0).choose(
                task_type,
                text.read("text")?,
                optional(options, "options")?,
            )?;
            Ok(HolobiontChoice {
                id: arena.string(&choice.id.to_string()),
                arm: arena.string(&choice.arm),
                probability: choice.why.probability,
                json: arena.string(&to_json(&choice)),
            })
        })
    }
}

/// Tells how a choice went, with a quality from 0 to 1. `cost` and `latency_ms` are optional. A repeat is
/// ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_router_feedback(
    router: *const HolobiontRouter,
    id: *const c_char,
    quality: f64,
    cost: *const f64,
    latency_ms: *const f64,
) -> HolobiontCode {
    attempt(|| unsafe {
        let (cost, latency_ms) = (cost.as_ref().copied(), latency_ms.as_ref().copied());
        lock(&borrow(router, "router")?.0).feedback(string(id, "id")?, quality, cost, latency_ms).map(drop)
    })
}

/// Runs a `RouterCommand`, such as `"report"`, and gives its result as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_router_command(
    router: *const HolobiontRouter,
    command: *const c_char,
    out: *mut *mut c_char,
) -> HolobiontCode {
    unsafe { give_string(out, || lock(&borrow(router, "router")?.0).command(string(command, "command")?)) }
}

/// Gives all of the router's state, the ids that wait for feedback included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_router_save(
    router: *const HolobiontRouter,
    out: *mut *mut HolobiontBytes,
) -> HolobiontCode {
    unsafe { give_bytes(out, || lock(&borrow(router, "router")?.0).save()) }
}

/// Makes the router that saved these bytes, in any language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_router_load(
    data: *const u8,
    len: usize,
    out: *mut *mut HolobiontRouter,
) -> HolobiontCode {
    unsafe {
        give(out, |_| {
            Ok(HolobiontRouter(Mutex::new(Router::load(new_instance(), slice(data, len, "data")?)?)))
        })
    }
}
