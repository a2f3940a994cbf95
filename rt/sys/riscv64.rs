//! What only assembly can do, on RISC-V.

/// Rounds to nearest, whatever a linked library's constructor has set.
pub fn reset_floating_point() {
    // SAFETY: this is the mode that compiled code assumes.
    unsafe { core::arch::asm!("csrw fcsr, zero", options(nostack, nomem)) };
}

/// Generated code calls this at a fault. It sends its thread a `SIGTRAP`, at which a debugger stops.
///
/// It is assembly so that the faulting handler is the very next frame, with every register as it was.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn l1_on_fault() {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".irp register, a0, a1, a7",
        "addi sp, sp, -16",
        ".cfi_adjust_cfa_offset 16",
        "sd \\register, 0(sp)",
        ".cfi_rel_offset \\register, 0",
        ".endr",
        "li a7, {gettid}",
        "ecall",
        "li a1, {trap}",
        "li a7, {tkill}",
        "ecall",
        ".irp register, a7, a1, a0",
        "ld \\register, 0(sp)",
        ".cfi_restore \\register",
        "addi sp, sp, 16",
        ".cfi_adjust_cfa_offset -16",
        ".endr",
        "ret",
        ".cfi_endproc",
        gettid = const libc::SYS_gettid,
        tkill = const libc::SYS_tkill,
        trap = const libc::SIGTRAP,
    )
}
