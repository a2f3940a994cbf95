//! What only assembly can do, on x86-64.

/// Rounds to nearest, keeps subnormals and traps nothing, whatever a linked library's constructor has set.
pub fn reset_floating_point() {
    const MXCSR: u32 = 0x1F80;
    // SAFETY: this is the mode that compiled code assumes.
    unsafe { core::arch::asm!("ldmxcsr [{}]", in(reg) &MXCSR, options(nostack, readonly)) };
}

/// Generated code calls this at a fault. It sends its thread a `SIGTRAP`, at which a debugger stops.
///
/// It is assembly so that the faulting handler is the very next frame, with every register as it was.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn l1_on_fault() {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".irp register, rax, rcx, rsi, rdi, r11",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset \\register, 0",
        ".endr",
        "mov eax, {gettid}",
        "syscall",
        "mov edi, eax",
        "mov esi, {trap}",
        "mov eax, {tkill}",
        "syscall",
        ".irp register, r11, rdi, rsi, rcx, rax",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".cfi_restore \\register",
        ".endr",
        "ret",
        ".cfi_endproc",
        gettid = const libc::SYS_gettid,
        tkill = const libc::SYS_tkill,
        trap = const libc::SIGTRAP,
    )
}
