//! What Rust itself needs of a program without `std`: a heap, and an end for panics.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;

use super::STDERR;

/// `malloc`, except that running out of memory is an error message and not a crash.
struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

/// The alignment that `malloc` promises, and the most that a type of the runtime has.
const ALIGNMENT: usize = 16;

// SAFETY: each function passes its own contract on to the C function that has the same one.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        assert!(layout.align() <= ALIGNMENT);
        or_exit(unsafe { libc::malloc(layout.size()) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        assert!(layout.align() <= ALIGNMENT);
        or_exit(unsafe { libc::calloc(layout.size(), 1) })
    }

    unsafe fn realloc(&self, block: *mut u8, _: Layout, size: usize) -> *mut u8 {
        or_exit(unsafe { libc::realloc(block.cast(), size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        unsafe { libc::free(block.cast()) }
    }
}

#[inline(never)]
fn or_exit(block: *mut c_void) -> *mut u8 {
    if block.is_null() {
        STDERR.write_all(b"error: out of memory\n").ok();
        // SAFETY: `_exit` has no precondition.
        unsafe { libc::_exit(1) }
    }
    block.cast()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    defect()
}

// Nothing unwinds, but the precompiled `alloc` names these two. As local symbols they meet no other definition.
core::arch::global_asm!(".set rust_eh_personality, {0}", ".set _Unwind_Resume, {0}", sym defect);

fn defect() -> ! {
    STDERR.write_all(b"error: this is a defect of l1c's runtime; please report it\n").ok();
    // SAFETY: `abort` has no precondition.
    unsafe { libc::abort() }
}
