//! What is particular to the board: stopping, and measuring its memory.

use core::panic::PanicInfo;

use cortex_m_rt::{ExceptionFrame, STACK_PAINT_VALUE, exception};
use cortex_m_semihosting::debug;

unsafe extern "C" {
    static _ram_start: u32;
    static _stack_start: u32;
    static _stack_end: u32;
}

/// The bytes of RAM that were ever used, by statics and the stack, and those that never were.
pub fn ram() -> (usize, usize) {
    let (bottom, top) = ((&raw const _stack_end).addr(), (&raw const _stack_start).addr());
    // SAFETY: the stack's region is aligned RAM, which the start-up code filled with the paint.
    let is_painted = |at: &usize| unsafe { (*at as *const u32).read_volatile() } == STACK_PAINT_VALUE;
    let free = 4 * (bottom..top).step_by(4).take_while(is_painted).count();
    (top - (&raw const _ram_start).addr() - free, free)
}

pub fn exit(success: bool) -> ! {
    loop {
        debug::exit(if success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

/// It prints nothing, which keeps the formatting of messages out of the flash.
#[panic_handler]
fn panic(_: &PanicInfo) -> ! {
    exit(false)
}

#[exception]
unsafe fn HardFault(_: &ExceptionFrame) -> ! {
    exit(false)
}
