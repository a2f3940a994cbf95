// Feeds one core of any program, without its header: two records one at a time, then the rest, then `finish`.
// It is built with CORE (the prefix of the core's symbols), RECORD_SIZE (0 without an input) and RECORDS.
#include <stdio.h>

#define JOIN(a, b) a##b
#define API(core, name) JOIN(core, name)

typedef struct { char *next, *end; } Cursor;
typedef int Entry(void *, Cursor *);
Entry API(CORE, _init), API(CORE, _run), API(CORE, _finish);

enum { OUTPUTS = 32, ROOM = 1 << 20, STATE_SIZE = 1 << 26 };
static _Alignas(8) char state[STATE_SIZE], records[RECORD_SIZE * RECORDS + 1], outputs[OUTPUTS][ROOM];
static Cursor io[1 + OUTPUTS];
static int status;

// The call runs no step before `first` or from `end` on. After a fault the state is unspecified.
static void call(Entry *entry, int first, int end) {
    io[0] = (Cursor){records + first * RECORD_SIZE, records + end * RECORD_SIZE};
    for (int i = 0; i < OUTPUTS; i++) io[i + (RECORD_SIZE > 0)] = (Cursor){outputs[i], outputs[i] + ROOM};
    if (status == 0) status = entry(state, io);
}

int main(void) {
    FILE *file = fopen("records", "rb");
    if (!file || fread(records, 1, sizeof records, file) != sizeof records - 1) return 1;
    // A debugger must find these in this frame, wherever the program stops.
#if __aarch64__
    __asm__ volatile("mov x19, 3; mov x20, 12; mov x21, 13; mov x27, 14; mov x28, 15"
                     ::: "x19", "x20", "x21", "x27", "x28");
#elif __riscv
    __asm__ volatile("li s1, 3; li s2, 12; li s3, 13; li s10, 14; li s11, 15" ::: "s1", "s2", "s3", "s10", "s11");
#else
    __asm__ volatile("mov $3, %%ebx; mov $12, %%r12d; mov $13, %%r13d; mov $14, %%r14d; mov $15, %%r15d"
                     ::: "rbx", "r12", "r13", "r14", "r15");
#endif
    API(CORE, _init)(state, NULL);
    int first = 0;
    for (; RECORD_SIZE > 0 && first < 2 && first < RECORDS; first++) call(API(CORE, _run), first, first + 1);
    call(API(CORE, _run), first, RECORDS);
    call(API(CORE, _finish), RECORDS, RECORDS + 1);
    return 0;
}
