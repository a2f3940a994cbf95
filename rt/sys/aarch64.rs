//! What only assembly can do, on AArch64.

/// Rounds to nearest, keeps subnormals and traps nothing, whatever a linked library's constructor has set.
pub fn reset_floating_point() {
    // SAFETY: this is the mode that compiled code assumes.
    unsafe { core::arch::asm!("msr fpcr, xzr", options(nostack, nomem)) };
}

/// Generated code calls this at a fault. It sends its thread a `SIGTRAP`, at which a debugger stops.
///
/// It is assembly so that the faulting handler is the very next frame, with every register as it was.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn l1_on_fault() {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".irp register, x0, x1, x8",
        "str \\register, [sp, #-16]!",
        ".cfi_adjust_cfa_offset 16",
        ".cfi_rel_offset \\register, 0",
        ".endr",
        "mov x8, {gettid}",
        "svc 0",
        "mov x1, {trap}",
        "mov x8, {tkill}",
        "svc 0",
        ".irp register, x8, x1, x0",
        "ldr \\register, [sp], #16",
        ".cfi_adjust_cfa_offset -16",
        ".cfi_restore \\register",
        ".endr",
        "ret",
        ".cfi_endproc",
        gettid = const libc::SYS_gettid,
        tkill = const libc::SYS_tkill,
        trap = const libc::SIGTRAP,
    )
}
