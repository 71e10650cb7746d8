//! The colony.

use std::ffi::{c_char, c_void};

use holobiont_bindings::{Input, WorkId};
use holobiont_driver::{SharedColony, fault};

use crate::error::{attempt, invalid, passed_on, set_message};
use crate::owned::{Arena, fill, give, give_bytes, give_string, own};
use crate::text::{borrow, optional, slice, string};
use crate::{HOLOBIONT_OK, HolobiontBytes, HolobiontCode, HolobiontOutcome, HolobiontOutput, HolobiontText};

/// Runs tasks on your models, and learns which model and species suit each kind.
#[derive(Debug)]
pub struct HolobiontColony(SharedColony);

/// Receives a task's outputs, which are borrowed until it returns. It must see to it that each call, check,
/// tool run and function is answered, at once or later from any thread. Any code but `HOLOBIONT_OK` cancels
/// the task.
pub type HolobiontCallback = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        colony: *const HolobiontColony,
        output: *const HolobiontOutput,
    ) -> HolobiontCode,
>;

/// Makes a colony from a `Config` as JSON. `state` is optional: a SQLite file that keeps what it learns and
/// spends, and that processes may share.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_new(
    config: *const c_char,
    state: *const c_char,
    out: *mut *mut HolobiontColony,
) -> HolobiontCode {
    unsafe {
        give(out, |_| {
            SharedColony::new(string(config, "config")?, optional(state, "state")?).map(HolobiontColony)
        })
    }
}

/// Runs a task to its end, calling `callback` with `user` on this thread. `options` is optional: the rest
/// of a `Task`, as JSON.
///
/// A task with an answer, or one that met a budget or deadline, is `HOLOBIONT_OK`: see the outcome's
/// `stopped`. One that ran and got no answer for another reason is an error that gives an outcome too, so
/// always free `*out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_run(
    colony: *const HolobiontColony,
    text: HolobiontText,
    options: *const c_char,
    callback: HolobiontCallback,
    user: *mut c_void,
    out: *mut *mut HolobiontOutcome,
) -> HolobiontCode {
    unsafe {
        fill(out, |out| {
            let callback = callback.ok_or_else(|| invalid("callback", "is NULL"))?;
            let outcome = borrow(colony, "colony")?.0.run(
                text.read("text")?,
                optional(options, "options")?,
                |output| {
                    let mut arena = Arena::default();
                    // So that an earlier error's message is not taken for the callback's.
                    set_message("");
                    match callback(user, colony, &HolobiontOutput::new(&output, &mut arena)) {
                        HOLOBIONT_OK => Ok(()),
                        code => Err(passed_on(code)),
                    }
                },
            )?;
            let mut arena = Arena::default();
            *out = own(HolobiontOutcome::new(&outcome, &mut arena), arena);
            fault(&outcome).cloned().map_or(Ok(()), Err)
        })
    }
}

/// Accepts a task whose outputs you will poll for, and gives its id. `options` is optional: the rest of a
/// `Task`, as JSON. Exactly one `HOLOBIONT_DONE` follows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_submit(
    colony: *const HolobiontColony,
    text: HolobiontText,
    options: *const c_char,
    out: *mut *mut c_char,
) -> HolobiontCode {
    unsafe {
        give_string(out, || {
            Ok(borrow(colony, "colony")?
                .0
                .submit(text.read("text")?, optional(options, "options")?)?
                .to_string())
        })
    }
}

/// Gives the next output of a submitted task, or the next event. It never waits: `*out` is NULL if there is
/// none. Poll until then after every call into the colony, and again after `holobiont_colony_timeout_ms`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_poll(
    colony: *const HolobiontColony,
    out: *mut *mut HolobiontOutput,
) -> HolobiontCode {
    unsafe {
        fill(out, |out| {
            if let Some(output) = borrow(colony, "colony")?.0.poll()? {
                let mut arena = Arena::default();
                *out = own(HolobiontOutput::new(&output, &mut arena), arena);
            }
            Ok(())
        })
    }
}

/// How long you may wait before you poll again, as poll(2) takes it: -1 if there is no limit, or no colony.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_timeout_ms(colony: *const HolobiontColony) -> i32 {
    let mut timeout = None;
    attempt(|| unsafe { borrow(colony, "colony") }.map(|colony| timeout = colony.0.timeout_ms()));
    timeout.map_or(-1, |ms| ms.try_into().unwrap_or(i32::MAX))
}

/// Answers a call. `details` is optional: the rest of a `Reply` as JSON, such as
/// `{"usage": {"input_tokens": 10, "output_tokens": 5}}`. If this fails, the call is still open.
/// Here and below, an answer that comes late or twice is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_reply(
    colony: *const HolobiontColony,
    work: u64,
    text: HolobiontText,
    details: *const c_char,
) -> HolobiontCode {
    attempt(|| unsafe {
        let (text, details) = (text.read("text")?, optional(details, "details")?);
        borrow(colony, "colony")?.0.with(|colony, now| colony.reply(now, WorkId(work), text, details))
    })
}

/// Answers a call that brought no reply, with a `FailureReport` as JSON, such as
/// `{"kind": "unavailable", "message": "no route"}`. The colony decides whether to try again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_fail(
    colony: *const HolobiontColony,
    work: u64,
    report: *const c_char,
) -> HolobiontCode {
    attempt(|| unsafe {
        let report = string(report, "report")?;
        borrow(colony, "colony")?.0.with(|colony, now| colony.fail(now, WorkId(work), report))
    })
}

/// Passes on a piece of a streamed reply. End the call with `holobiont_colony_reply` and the whole text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_chunk(
    colony: *const HolobiontColony,
    work: u64,
    text: HolobiontText,
) -> HolobiontCode {
    attempt(|| unsafe {
        borrow(colony, "colony")?.0.handle(Input::Chunk(WorkId(work), text.read("text")?.into()))
    })
}

/// Answers a check with a quality from 0 to 1. `error` is optional: why the check could not be run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_score(
    colony: *const HolobiontColony,
    work: u64,
    quality: f64,
    error: *const c_char,
) -> HolobiontCode {
    attempt(|| unsafe {
        let score = optional(error, "error")?.map_or(Ok(quality), |error| Err(error.into()));
        borrow(colony, "colony")?.0.handle(Input::Checked(WorkId(work), score))
    })
}

/// Answers a tool run or a function with its result, or with an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_tool_result(
    colony: *const HolobiontColony,
    work: u64,
    text: HolobiontText,
    is_error: bool,
) -> HolobiontCode {
    attempt(|| unsafe {
        let text = text.read("text")?.into();
        borrow(colony, "colony")?
            .0
            .handle(Input::ToolResult(WorkId(work), if is_error { Err(text) } else { Ok(text) }))
    })
}

/// Ends a task at once, with what it has spent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_cancel(
    colony: *const HolobiontColony,
    task: *const c_char,
) -> HolobiontCode {
    attempt(|| unsafe { borrow(colony, "colony")?.0.handle(Input::Cancel(string(task, "task")?.parse()?)) })
}

/// Scores a finished task from 0 to 1, now or days later. A repeat is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_feedback(
    colony: *const HolobiontColony,
    id: *const c_char,
    quality: f64,
) -> HolobiontCode {
    attempt(|| unsafe {
        let id = string(id, "id")?;
        borrow(colony, "colony")?.0.with(|colony, now| colony.feedback(now, id, quality)).map(drop)
    })
}

/// Runs a `ColonyCommand`, such as `"status"` or `{"freeze": true}`, and gives its result as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_command(
    colony: *const HolobiontColony,
    command: *const c_char,
    out: *mut *mut c_char,
) -> HolobiontCode {
    unsafe {
        give_string(out, || {
            let command = string(command, "command")?;
            borrow(colony, "colony")?.0.with(|colony, now| colony.command(now, command))
        })
    }
}

/// Gives all that the colony has learned and spent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_save(
    colony: *const HolobiontColony,
    out: *mut *mut HolobiontBytes,
) -> HolobiontCode {
    unsafe { give_bytes(out, || borrow(colony, "colony")?.0.with(|colony, _| colony.save())) }
}

/// Makes the colony that saved these bytes, in any language, under today's `config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_load(
    config: *const c_char,
    data: *const u8,
    len: usize,
    out: *mut *mut HolobiontColony,
) -> HolobiontCode {
    unsafe {
        give(out, |_| {
            SharedColony::load(string(config, "config")?, slice(data, len, "data")?).map(HolobiontColony)
        })
    }
}

/// Compacts the `state` file, if there is one. Freeing the colony does so too, but cannot report a failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_colony_flush(colony: *const HolobiontColony) -> HolobiontCode {
    attempt(|| unsafe { borrow(colony, "colony")?.0.with(|colony, _| colony.flush()) })
}
