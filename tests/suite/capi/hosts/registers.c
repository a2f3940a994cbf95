/* Every call keeps the callee-saved registers and the floating-point controls, whichever way it returns. */
#include <xmmintrin.h>

#include "stream.h"

typedef void Function(void);

/* Calls `function(state, io)` with a mark in each callee-saved register, and gives -1 if one has changed. */
int call_marked(p_main_state *state, p_main_io *io, Function *function);
__asm__(".text\n"
        "call_marked:\n"
        "    .irp r, rbx, rbp, r12, r13, r14, r15\n push %\\r\n .endr\n"
        "    push %rax\n"
        "    movabs $0x5EED5EED5EED5EED, %rax\n"
        "    .irp r, rbx, rbp, r12, r13, r14, r15\n inc %rax\n mov %rax, %\\r\n .endr\n"
        "    call *%rdx\n"
        "    movabs $0x5EED5EED5EED5EED, %rcx\n"
        "    mov $-1, %edx\n"
        "    .irp r, rbx, rbp, r12, r13, r14, r15\n inc %rcx\n cmp %rcx, %\\r\n cmovne %edx, %eax\n .endr\n"
        "    pop %rcx\n"
        "    .irp r, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n .endr\n"
        "    ret\n");

static p_main_state state;

static l1_status init(p_main_state *instance) {
    p_main_init(instance);
    return L1_DONE;
}

static int marked(Function *function, p_main_io *io) {
    unsigned controls = _mm_getcsr() & ~0x3Fu;
    int status = call_marked(&state, io, function);
    CHECK((_mm_getcsr() & ~0x3Fu) == controls);
    return status;
}

int main(void) {
    static Results results;
    Function *run = (Function *)p_main_run, *finish = (Function *)p_main_finish;
    p_main_io io = {{samples, samples + 1}, {results.records, results.records}};
    read_samples();
    CHECK(marked(run, &io) == L1_FAULT);
    CHECK(marked((Function *)init, &io) == L1_DONE);
    CHECK(marked(run, &io) == L1_FULL);
    io.result.end = results.records + RESULTS;
    CHECK(marked(run, &io) == L1_DONE);
    io.sample.end = samples + SAMPLES;
    CHECK(marked(run, &io) == L1_DONE);
    CHECK(marked(finish, &io) == L1_DONE);
    results.count = (size_t)(io.result.next - results.records);
    print(&results);

    samples[SAMPLES / 2].value = INT32_MIN;
    io = (p_main_io){{samples, samples + SAMPLES}, {results.records, results.records + RESULTS}};
    p_main_init(&state);
    CHECK(marked(run, &io) == L1_FAULT && io.sample.next == samples + SAMPLES / 2);
    CHECK(marked(finish, &io) == L1_FAULT);
    return 0;
}
