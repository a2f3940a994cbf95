/* Prints the most bytes of stack that any call has used. Each runs on a stack filled with a pattern. */
#include "stream.h"

typedef void Function(void);

/* Calls `function(state, io)` with the stack pointer at `top`. */
void call_on(p_main_state *state, p_main_io *io, Function *function, void *top);
__asm__(".text\n"
        "call_on:\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    mov %rcx, %rsp\n"
        "    call *%rdx\n"
        "    leave\n"
        "    ret\n");

static p_main_state state;
static size_t deepest;

/* The need can depend on how the stack is aligned, so each call is tried at every alignment that the ABI allows. */
static void measure(Function *function, p_main_io io) {
    static unsigned char stack[128 << 10] __attribute__((aligned(64)));
    static p_main_state before;
    before = state;
    for (size_t top = sizeof stack; top > sizeof stack - 64; top -= 16) {
        p_main_io cursors = io;
        size_t untouched = 0;
        state = before;
        memset(stack, 0xA5, sizeof stack);
        call_on(&state, &cursors, function, stack + top);
        while (stack[untouched] == 0xA5) {
            untouched++;
        }
        deepest = top - untouched > deepest ? top - untouched : deepest;
    }
}

int main(void) {
    static Results results;
    p_main_io all = {{samples, samples + SAMPLES}, {results.records, results.records + RESULTS}}, one = all;
    one.sample.end = samples + 1;
    read_samples();
    for (int faults = 0; faults < 2; faults++) {
        samples[SAMPLES / 2].value = faults ? INT32_MIN : 0;
        measure((Function *)p_main_init, all);
        measure((Function *)p_main_run, one);
        measure((Function *)p_main_run, all);
        measure((Function *)p_main_finish, all);
        CHECK(state.fault.kind == (faults ? L1_FAULT_OVERFLOW : L1_FAULT_NONE));
    }
    printf("%zu\n", deepest);
    return 0;
}
