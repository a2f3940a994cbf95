//! What generated code owes to the C around it: the calling convention, protected control flow and the stack's bound.

use std::fmt::Write;

use crate::capi::object;
use crate::support::{Folder, LEVELS};

/// A program whose one leaf has this body.
fn program(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}
        input a(x: i64, y: f64)  output b(z: f64)
        leaf work {{ reads a  process {{ {body} }} }}
        pipeline main {{ a -> work }}
        core main {{ leaves: [work]  pipelines: [main]  steps: per a }}"
    )
}

#[test]
fn a_variadic_callee_learns_how_many_floats_it_gets() {
    let source = program(
        "extern fn none(n: i64) -> u8  extern fn two(p: f64, n: i64, q: f64) -> u8",
        "emit(b(none(a.x) as f64 + 10.0 * two(a.y, a.x, a.y) as f64))",
    );
    let folder = Folder::new();
    // Each returns `al` as it came.
    folder.write("al.c", r#"__asm__(".text; .globl none, two; none: two: ret");"#);
    for level in LEVELS {
        let program = folder.build(&source, &[level, "al.c"]);
        assert_eq!(program.input("77,0.5\n78,1.5\n").run().success().stdout, "z\n20.0\n20.0\n");
    }
}

/// Steps through calls of the API, and does in software what a processor does for IBT and the shadow stack.
const TRACER: &str = r#"
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include "p.h"

static uint64_t shadow[64];
static int depth, landings, was_indirect;

static void on_step(int signal, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *next = (const unsigned char *)registers[REG_RIP];
    uint64_t *top = (uint64_t *)registers[REG_RSP];
    static int was_call;
    if (was_call) shadow[depth++] = *top;
    if (was_indirect && (landings++, memcmp(next, "\xf3\x0f\x1e\xfa", 4))) _Exit(3);
    if (*next == 0xC3 && (depth == 0 || shadow[--depth] != *top)) _Exit(4);
    if (*next == 0x67 || (*next & 0xF0) == 0x40) next++;
    int digit = next[1] >> 3 & 7;
    was_indirect = *next == 0xFF && (digit == 2 || digit == 4);
    was_call = *next == 0xE8 || (*next == 0xFF && digit == 2);
}

#define TRACE(bit) __asm__ volatile("pushf; " bit ", (%%rsp); popf; nop" ::: "memory", "cc")

double half(double x) { return x / 2; }

int main(void) {
    static p_main_state state;
    p_a in[3] = {{1, 1}, {2, 2}, {INT64_MAX, 3}};
    p_b out[3];
    p_main_io io = {{in, in + 3}, {out, out + 3}};
    void (*volatile init)(p_main_state *) = p_main_init, (*volatile recover)(p_main_state *) = p_main_recover;
    l1_status (*volatile run)(p_main_state *, p_main_io *) = p_main_run;
    l1_status (*volatile finish)(p_main_state *, p_main_io *) = p_main_finish;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, 0);
    TRACE("orw $0x100");
    init(&state);
    l1_status faulted = run(&state, &io);
    recover(&state);
    l1_status done = finish(&state, &io);
    TRACE("andw $~0x100");
    /* Four functions of the API, `half` twice, and `l1_on_fault`. */
    return faulted != L1_FAULT || done != L1_DONE || depth != 0 || landings != 7;
}"#;

#[test]
fn a_host_keeps_its_marks_for_protected_control_flow_and_the_code_obeys_them() {
    let source = program("extern fn half(x: f64) -> f64", "emit(b(half((a.x + 1) as f64)))");
    for level in LEVELS {
        let folder = Folder::new();
        object(&folder, "p", &source, &[level, "--recoverable"]);
        folder.write("host.c", TRACER);
        folder.console(
            "$ cc -fcf-protection=full -mno-red-zone -c host.c
            $ ld -r -z cet-report=error host.o p.o -o both.o
            $ readelf --notes both.o | grep -o 'x86 feature: .*'
            x86 feature: IBT, SHSTK
            $ cc -shared p.o -o libp.so && cc host.o libp.so -Wl,-rpath,. -o host && ./host",
        );
    }
}

/// Prints the bytes of stack that one call takes, on a stack that is filled with a pattern, and its result.
pub const GAUGE: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "p.h"

l1_status call_on(p_main_state *, p_main_io *, l1_status (*)(p_main_state *, p_main_io *), void *top);
#if __aarch64__
__asm__(".text; call_on: stp x29, x30, [sp, -16]!; mov x29, sp; mov sp, x3; blr x2;"
        "mov sp, x29; ldp x29, x30, [sp], 16; ret");
#elif __riscv
__asm__(".text; call_on: addi sp, sp, -16; sd s0, (sp); sd ra, 8(sp); mv s0, sp; mv sp, a3; jalr a2;"
        "mv sp, s0; ld s0, (sp); ld ra, 8(sp); addi sp, sp, 16; ret");
#else
__asm__(".text; call_on: push %rbp; mov %rsp, %rbp; mov %rcx, %rsp; call *%rdx; leave; ret");
#endif

int main(int count, char **arguments) {
    static _Alignas(64) unsigned char stack[1 << 20];
    static p_main_state state;
    p_a in = {atoll(arguments[1]), 1};
    p_b out = {0};
    p_main_io io = {{&in, &in + 1}, {&out, &out + 1}};
    size_t untouched = 0;
    memset(stack, 0xA5, sizeof stack);
    p_main_init(&state);
    l1_status status = call_on(&state, &io, p_main_run, stack + sizeof stack);
    while (stack[untouched] == 0xA5) untouched++;
    printf("%zu %d %.0f", sizeof stack - untouched, status, out.z);
}"#;

/// The stack that a call on this `x` takes, and what it gives, with the program in a shared library.
fn gauge(folder: &Folder, x: i64) -> (u32, String) {
    folder.write("gauge.c", GAUGE);
    folder.tool("cc", &["-shared", "-Wl,-z,lazy", "p.o", "-o", "libp.so"]).run().success();
    folder.tool("cc", &["gauge.c", "libp.so", "-Wl,-rpath,.", "-o", "gauge"]).run().success();
    let printed = folder.program("gauge").arg(x.to_string()).run().success().stdout;
    let (bytes, rest) = printed.split_once(' ').unwrap();
    (bytes.parse().unwrap(), rest.to_owned())
}

/// What `--resources` says of the stack of `p.l1`.
pub fn stated_stack(folder: &Folder, options: &[&str]) -> u32 {
    let resources = folder.l1c(&["check", "p.l1", "--resources"]).args(options).run().success().stdout;
    let stated = resources.lines().find_map(|line| line.trim().strip_prefix("stack")).unwrap();
    stated.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn the_first_fault_in_a_shared_library_keeps_to_the_stated_stack() {
    let folder = Folder::new();
    object(&folder, "p", &program("", "emit(b((a.x + 1) as f64))"), &[]);
    let stated = stated_stack(&folder, &[]);
    let (taken, outcome) = gauge(&folder, i64::MAX);
    assert_eq!(outcome, "2 0");
    assert!(taken <= stated, "{taken} bytes were taken, and {stated} stated");
}

#[test]
fn values_that_would_spill_past_the_promised_stack_stay_in_the_state() {
    const VALUES: i64 = 8500;
    let mut body = "let v0 = a.x\n".to_owned();
    (1..VALUES).for_each(|n| writeln!(body, "let v{n} = (v{} + {n}) & 0xffff", n - 1).unwrap());
    let terms: Vec<String> = (0..VALUES).rev().map(|n| format!("v{n}")).collect();
    write!(body, "emit(b(({}) as f64))", terms.join(" + ")).unwrap();
    let folder = Folder::new();
    folder.write("p.l1", program("", &body));
    let built = folder.l1c(&["build", "p.l1", "--emit", "obj", "-o", "p.o", "--header", "p.h"]).run().success();
    built.says("the program is built as with `-O0`");

    let values = (1..VALUES).scan(5, |value, n| {
        *value = (*value + n) & 0xffff;
        Some(*value)
    });
    let (taken, outcome) = gauge(&folder, 5);
    assert_eq!(outcome, format!("0 {}", 5 + values.sum::<i64>()));
    assert!(taken <= 64 << 10, "{taken} bytes were taken");
}

#[test]
fn a_core_that_needs_too_much_stack_at_any_level_is_past_a_limit() {
    // Each argument waits for all that follow it.
    let parameters: Vec<String> = (0..9000).map(|n| format!("p{n}: f64")).collect();
    let function = format!("fn first({}) -> f64 {{ return p0 }}", parameters.join(", "));
    let folder = Folder::new();
    folder.write("p.l1", program(&function, &format!("emit(b(first({})))", ["a.y * a.y"; 9000].join(", "))));
    let refused = folder.l1c(&["build", "p.l1", "-O0", "--emit", "obj", "-o", "p.o"]).run().exits(1);
    refused.says("error[limit]").says("bytes of stack, which is more than 64 KiB");
    assert!(!folder.join("p.o").exists());
}
