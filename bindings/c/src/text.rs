//! Arguments, checked and borrowed.

use std::ffi::{CStr, c_char};
use std::ptr;

use holobiont_bindings::Result;

use crate::error::invalid;

/// UTF-8 text, which may contain NUL. Text from the library is also NUL-terminated.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HolobiontText {
    /// NULL where the library has no text to give.
    pub data: *const c_char,
    /// In bytes, without a terminator.
    pub len: usize,
}

/// Saved state.
#[repr(C)]
#[derive(Debug)]
pub struct HolobiontBytes {
    /// The first byte.
    pub data: *const u8,
    /// The number of bytes.
    pub len: usize,
}

/// A view of a NUL-terminated string. Nothing is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_text(string: *const c_char) -> HolobiontText {
    let len = if string.is_null() { 0 } else { unsafe { CStr::from_ptr(string) }.count_bytes() };
    HolobiontText { data: string, len }
}

impl HolobiontText {
    pub(crate) fn none() -> Self {
        Self { data: ptr::null(), len: 0 }
    }

    pub(crate) unsafe fn read<'a>(self, argument: &str) -> Result<&'a str> {
        utf8(unsafe { slice(self.data.cast(), self.len, argument) }?, argument)
    }
}

fn utf8<'a>(bytes: &'a [u8], argument: &str) -> Result<&'a str> {
    str::from_utf8(bytes)
        .map_err(|cause| invalid(argument, &format!("is not UTF-8, from byte {}", cause.valid_up_to())))
}

pub(crate) unsafe fn borrow<'a, T>(pointer: *const T, argument: &str) -> Result<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| invalid(argument, "is NULL"))
}

pub(crate) unsafe fn slice<'a, T>(data: *const T, len: usize, argument: &str) -> Result<&'a [T]> {
    if data.is_null() {
        return Err(invalid(argument, "is NULL"));
    }
    if len > isize::MAX as usize / size_of::<T>() {
        return Err(invalid(argument, "has a negative or impossible length"));
    }
    Ok(unsafe { std::slice::from_raw_parts(data, len) })
}

pub(crate) unsafe fn string<'a>(string: *const c_char, argument: &str) -> Result<&'a str> {
    unsafe { holobiont_text(string).read(argument) }
}

pub(crate) unsafe fn optional<'a>(text: *const c_char, argument: &str) -> Result<Option<&'a str>> {
    (!text.is_null()).then(|| unsafe { string(text, argument) }).transpose()
}
