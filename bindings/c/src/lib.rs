//! Holobiont's C library. `include/holobiont.h` is generated from these sources, and `docs/c.md` is the
//! manual.
//!
//! # Safety
//!
//! Every function has the one contract at the top of the header: a pointer is NULL or points to what its type
//! says, for the length of the call, and nothing is used after it is freed.

#![expect(clippy::missing_safety_doc, reason = "the contract is the same for all, and stated once")]

mod colony;
mod error;
mod intuition;
mod knowledge;
mod memory;
mod output;
mod owned;
mod router;
mod text;

use std::ffi::c_char;
use std::path::Path;

pub use self::owned::holobiont_free;
use self::owned::{give_bytes, give_string};
pub use self::text::{HolobiontBytes, HolobiontText, holobiont_text};
use self::text::{slice, string};
pub use self::{colony::*, error::*, intuition::*, knowledge::*, memory::*, output::*, router::*};

/// Runs a `Command` that needs no handle, such as `"version"` (with its quotes), and gives the result as
/// JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_command(command: *const c_char, out: *mut *mut c_char) -> HolobiontCode {
    unsafe { give_string(out, || holobiont_bindings::command(string(command, "command")?)) }
}

/// Writes saved state to a file: atomically, and never over a damaged, foreign or newer one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_write_file(
    path: *const c_char,
    data: *const u8,
    len: usize,
) -> HolobiontCode {
    attempt(|| unsafe {
        holobiont_bindings::save_file(Path::new(string(path, "path")?), slice(data, len, "data")?)
    })
}

/// Reads a file of saved state, from any language, for a `load` function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_read_file(
    path: *const c_char,
    out: *mut *mut HolobiontBytes,
) -> HolobiontCode {
    unsafe { give_bytes(out, || holobiont_bindings::read_file(Path::new(string(path, "path")?))) }
}
