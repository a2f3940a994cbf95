/* Runs the contestants of one kernel under `counter.c`: `counted RECORDS BATCH TRACED`.
 * For each, the plug-in counts a run of RECORDS records in calls of BATCH, and then traces TRACED more.
 * It fails unless all write the same records.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "counter.h"
#include "harness.h"

enum { ROOM_FOR_EACH = 8 }; /* output records for each of the input */

static size_t batch;

static void feed(const Contestant *c, void *state, Io *io, size_t records, long mode)
{
    const size_t stride = batch * kernel.input_size;
    int status = DONE;
    syscall(mode);
    for (size_t calls = records / batch; calls > 0; calls--) {
        io->in.end = (const char *)io->in.end + stride;
        status |= c->run(state, io);
    }
    syscall(STOP);
    if (status != DONE) fprintf(stderr, "%s did not take its input\n", c->name), exit(1);
}

/* FNV-1a, without the padding. */
static uint64_t digest(const unsigned char *record, const unsigned char *end)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; record < end; record += kernel.output_size)
        for (const Field *f = kernel.fields; f->name; f++)
            for (size_t i = 0; i < f->size; i++) hash = (hash ^ record[f->offset + i]) * 0x100000001b3;
    return hash;
}

int main(int argc, char **argv)
{
    const size_t counted = atol(argv[1]), traced = atol(argv[3]), records = counted + traced;
    const size_t room = ROOM_FOR_EACH * records * kernel.output_size;
    unsigned char *input = calloc(records, kernel.input_size), *output = malloc(room);
    uint64_t expected = 0;
    batch = atol(argv[2]);
    kernel.generate(input, records);
    for (const Contestant *c = kernel.contestants; c->name; c++) {
        void *state = malloc(c->state_size);
        Io io = {{input, input}, {output, output + room}};
        c->init(state);
        feed(c, state, &io, counted, COUNT);
        feed(c, state, &io, traced, TRACE);
        c->finish(state, &io);
        const uint64_t found = digest(output, io.out.next);
        if (c == kernel.contestants) expected = found;
        if (found != expected) fprintf(stderr, "%s writes other records\n", c->name), exit(1);
    }
}
