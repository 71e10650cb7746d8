//! The library through its C functions.

mod colony;
mod commands;
mod golden;

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use holobiont_bindings::Code;
use holobiont_c::*;

/// Something that the library gave.
struct Owned<T>(*mut T);

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        unsafe { holobiont_free(self.0.cast()) }
    }
}

impl<T> std::ops::Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        unsafe { self.0.as_ref() }.unwrap()
    }
}

#[track_caller]
fn ok(code: HolobiontCode) {
    assert_eq!(code, HOLOBIONT_OK, "{}", string(holobiont_last_error()));
}

#[track_caller]
fn take<T>(give: impl FnOnce(*mut *mut T) -> HolobiontCode) -> Owned<T> {
    let mut given = null_mut();
    ok(give(&mut given));
    Owned(given)
}

fn c(text: impl ToString) -> CString {
    CString::new(text.to_string()).unwrap()
}

fn view(text: &str) -> HolobiontText {
    HolobiontText { data: text.as_ptr().cast(), len: text.len() }
}

fn string(string: *const c_char) -> String {
    unsafe { CStr::from_ptr(string) }.to_str().unwrap().into()
}

fn text(text: HolobiontText) -> String {
    let bytes = unsafe { std::slice::from_raw_parts(text.data.cast::<u8>(), text.len + 1) };
    str::from_utf8(bytes.strip_suffix(b"\0").unwrap()).unwrap().into()
}

/// `holobiont_colony_run` with a closure.
fn run(
    colony: &HolobiontColony,
    task: &str,
    options: impl ToString,
    mut host: impl FnMut(&HolobiontOutput) -> HolobiontCode,
) -> (HolobiontCode, Owned<HolobiontOutcome>) {
    type Host<'a> = &'a mut dyn FnMut(&HolobiontOutput) -> HolobiontCode;
    unsafe extern "C" fn call(
        user: *mut c_void,
        _: *const HolobiontColony,
        output: *const HolobiontOutput,
    ) -> HolobiontCode {
        unsafe { (*user.cast::<Host>())(&*output) }
    }
    let (mut host, mut outcome, options): (Host, _, _) = (&mut host, null_mut(), c(options));
    let user = (&raw mut host).cast();
    let code =
        unsafe { holobiont_colony_run(colony, view(task), options.as_ptr(), Some(call), user, &mut outcome) };
    (code, Owned(outcome))
}

#[test]
fn the_header_has_every_error_code() {
    let header = include_str!("../../include/holobiont.h");
    for &code in Code::ALL {
        let line = format!("#define HOLOBIONT_{} {}\n", code.name().to_uppercase(), code as u16);
        assert!(header.contains(&line), "src/error.rs lacks {line}");
    }
}

#[test]
fn bad_arguments_are_errors_that_name_them() {
    #[track_caller]
    fn refused(code: HolobiontCode, expected: HolobiontCode, cause: &str) {
        let message = string(holobiont_last_error());
        assert!(code == expected && message.contains(cause), "{code}: {message}");
    }
    const BAD: HolobiontCode = HOLOBIONT_INVALID_VALUE;
    unsafe {
        let colony =
            take(|out| holobiont_colony_new(cr#"{"models": [{"name": "a"}]}"#.as_ptr(), null(), out));
        let mut made = colony.0;
        refused(holobiont_colony_new(null(), null(), &mut made), BAD, "`config` is NULL");
        assert!(made.is_null());
        refused(
            holobiont_colony_new(cr#"{"modles": []}"#.as_ptr(), null(), &mut made),
            HOLOBIONT_INVALID_CONFIG,
            "modles",
        );
        refused(holobiont_router_load(b"junk".as_ptr(), 4, &mut null_mut()), HOLOBIONT_DAMAGED_STATE, "");
        refused(holobiont_memory_save(null(), &mut null_mut()), BAD, "`memory` is NULL");
        refused(holobiont_colony_feedback(colony.0, c"1-1".as_ptr(), 1.0), HOLOBIONT_UNKNOWN_ID, "1-1");
        refused(
            holobiont_colony_run(colony.0, view("a"), null(), None, null_mut(), &mut null_mut()),
            BAD,
            "`callback`",
        );

        let submit = |text, out| holobiont_colony_submit(colony.0, text, null(), out);
        let mut id = null_mut();
        refused(submit(view("a"), null_mut()), BAD, "`out` is NULL");
        refused(submit(holobiont_text(null()), &raw mut id), BAD, "`text` is NULL");
        refused(submit(holobiont_text(c"caf\xe9".as_ptr()), &raw mut id), BAD, "not UTF-8, from byte 3");
        refused(
            submit(HolobiontText { len: usize::MAX, ..view("a") }, &raw mut id),
            BAD,
            "impossible length",
        );
        assert!(take(|out| holobiont_colony_poll(colony.0, out)).0.is_null(), "a refused task does not run");
        holobiont_free(null_mut());
    }
}
