/* Runs an instrumented kernel and prints its profile. The kernel's peer, with its generator, is included first. */
#include <stdio.h>

#include "trained.h"

enum { RECORDS = 1 << 18, ROOM = 1 << 12 };

int main(void)
{
    static Input input[RECORDS];
    static Output output[ROOM];
    static trained_main_state state;

    seed++; /* not the records that are timed */
    generate(input, RECORDS);
    trained_main_init(&state);
    Io io = {.in = {input, input + RECORDS}};
    int status;
    do {
        io.out.next = output, io.out.end = output + ROOM;
        status = trained_main_run(&state, (trained_main_io *)&io);
    } while (status == FULL);
    return status != DONE || trained_main_write_profile(&state, stdout) != 0;
}
