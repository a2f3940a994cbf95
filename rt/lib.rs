//! The runtime.
#![no_std]
#[unsafe(no_mangle)]
extern "C" fn main() -> i32 { 101 }
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { unsafe { libc::abort() } }
