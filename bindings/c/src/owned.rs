//! What the caller is given. Each value follows a hidden header that knows how to free it, so that one
//! function frees them all.

use std::any::Any;
use std::ffi::{c_char, c_void};
use std::ptr;

use holobiont_bindings::Result;

use crate::error::{attempt, invalid};
use crate::{HolobiontBytes, HolobiontCode, HolobiontText};

/// Keeps alive what a C struct points to.
#[derive(Default)]
pub(crate) struct Arena(Vec<Box<dyn Any>>);

impl Arena {
    pub fn list<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let first = items.as_ptr();
        self.0.push(Box::new(items));
        first
    }

    pub fn string(&mut self, text: &str) -> *const c_char {
        self.list([text.as_bytes(), b"\0"].concat()).cast()
    }

    pub fn optional(&mut self, text: Option<&str>) -> *const c_char {
        text.map_or(ptr::null(), |text| self.string(text))
    }

    pub fn text(&mut self, text: &str) -> HolobiontText {
        HolobiontText { data: self.string(text), len: text.len() }
    }

    pub fn optional_text(&mut self, text: Option<&str>) -> HolobiontText {
        text.map_or(HolobiontText::none(), |text| self.text(text))
    }
}

#[repr(C, align(16))]
#[derive(Clone, Copy)]
struct Header {
    release: unsafe fn(*mut Header),
    /// Of a string's block, in headers.
    len: usize,
}

#[repr(C)]
struct Block<T> {
    header: Header,
    value: T,
    arena: Arena,
}

/// Frees a handle, a result or a string that the library gave through `out`. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn holobiont_free(owned: *mut c_void) {
    if !owned.is_null() {
        // SAFETY: `own` and `own_string` put a header right before each pointer that they return.
        attempt(|| unsafe {
            let header = owned.cast::<Header>().sub(1);
            ((*header).release)(header);
            Ok(())
        });
    }
}

pub(crate) fn own<T>(value: T, arena: Arena) -> *mut T {
    const { assert!(std::mem::offset_of!(Block<T>, value) == size_of::<Header>()) };
    unsafe fn release<T>(header: *mut Header) {
        drop(unsafe { Box::from_raw(header.cast::<Block<T>>()) });
    }
    let block =
        Box::into_raw(Box::new(Block { header: Header { release: release::<T>, len: 0 }, value, arena }));
    // SAFETY: it was just allocated.
    unsafe { &raw mut (*block).value }
}

fn own_string(text: &str) -> *mut c_char {
    type Unit = std::mem::MaybeUninit<Header>;
    unsafe fn release(header: *mut Header) {
        drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(header.cast::<Unit>(), (*header).len)) });
    }
    let len = 1 + (text.len() + 1).div_ceil(size_of::<Header>());
    let header = Box::into_raw(Box::<[Header]>::new_uninit_slice(len)).cast::<Header>();
    // SAFETY: the block has room for the header, the text and its terminator.
    unsafe {
        header.write(Header { release, len });
        let string = header.add(1).cast::<u8>();
        string.copy_from_nonoverlapping(text.as_ptr(), text.len());
        string.add(text.len()).write(0);
        string.cast()
    }
}

/// Checks `out` and clears it before `act` can have any effect.
pub(crate) unsafe fn fill<T>(out: *mut *mut T, act: impl FnOnce(&mut *mut T) -> Result<()>) -> HolobiontCode {
    attempt(|| {
        if out.is_null() {
            return Err(invalid("out", "is NULL"));
        }
        let mut given = ptr::null_mut();
        unsafe { out.write(given) };
        let result = act(&mut given);
        unsafe { out.write(given) };
        result
    })
}

pub(crate) unsafe fn give<T>(out: *mut *mut T, make: impl FnOnce(&mut Arena) -> Result<T>) -> HolobiontCode {
    let mut arena = Arena::default();
    unsafe { fill(out, |out| make(&mut arena).map(|value| *out = own(value, arena))) }
}

pub(crate) unsafe fn give_string(
    out: *mut *mut c_char,
    make: impl FnOnce() -> Result<String>,
) -> HolobiontCode {
    unsafe { fill(out, |out| make().map(|text| *out = own_string(&text))) }
}

pub(crate) unsafe fn give_bytes(
    out: *mut *mut HolobiontBytes,
    make: impl FnOnce() -> Result<Vec<u8>>,
) -> HolobiontCode {
    unsafe {
        give(out, |arena| make().map(|bytes| HolobiontBytes { len: bytes.len(), data: arena.list(bytes) }))
    }
}
