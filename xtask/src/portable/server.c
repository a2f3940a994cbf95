/* Serves the cores of one program, whose number is its argument, on standard input and output. */
#include <stdio.h>
#include <stdlib.h>

#include "remote.h"

extern const remote_core *const remote_programs[];

static void receive(void *bytes, size_t length) {
    if (length > 0 && fread(bytes, 1, length, stdin) != length) exit(0);
}

static void send(const void *bytes, size_t length) {
    if (length > 0) fwrite(bytes, 1, length, stdout);
}

static uint64_t receive_number(void) {
    unsigned char bytes[8];
    uint64_t number = 0;
    receive(bytes, sizeof bytes);
    for (int i = 8; i-- > 0;) number = number << 8 | bytes[i];
    return number;
}

static void send_number(uint64_t number) {
    for (int i = 0; i < 8; i++) putchar((unsigned char)(number >> 8 * i));
}

/* Changes between little-endian and this processor's order. */
static void reorder(unsigned char *bytes, const remote_run *run) {
    for (; __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ && run->count > 0; run++) {
        for (uint32_t i = 0; i < run->count; i++) {
            unsigned char *low = bytes + run->offset + i * run->size, *high = low + run->size - 1;
            for (; low < high; low++, high--) {
                unsigned char byte = *low;
                *low = *high, *high = byte;
            }
        }
    }
}

static void reorder_records(unsigned char *bytes, size_t length, const remote_stream *stream) {
    for (size_t at = 0; at < length; at += stream->record_size) reorder(bytes + at, stream->scalars);
}

uint64_t remote_extern(uint64_t number, size_t count, const uint64_t *arguments) {
    send_number(REMOTE_EXTERN), send_number(number), send_number(count);
    for (size_t i = 0; i < count; i++) send_number(arguments[i]);
    fflush(stdout);
    return receive_number();
}

/* Each buffer has just the size that is needed, for the sanitizers to guard, and an empty one is null. */
static void serve(const remote_core *core) {
    const uint64_t entry = receive_number();
    unsigned char *state = malloc(core->state_size), *buffers[core->stream_count + 1];
    remote_cursor cursors[core->stream_count + 1];
    receive(state, core->state_size);
    reorder(state, core->scalars);
    for (size_t i = 0; i < core->stream_count; i++) {
        const size_t length = (size_t)receive_number();
        buffers[i] = length > 0 ? calloc(length, 1) : NULL;
        cursors[i] = (remote_cursor){buffers[i], length > 0 ? buffers[i] + length : NULL, receive_number() != 0};
        if (!core->streams[i].is_input) continue;
        receive(buffers[i], length);
        reorder_records(buffers[i], length, &core->streams[i]);
    }

    const uint32_t status = core->call(entry, state, cursors);

    send_number(REMOTE_RETURN), send_number(status);
    reorder(state, core->scalars);
    send(state, core->state_size);
    for (size_t i = 0; i < core->stream_count; i++) {
        const size_t moved = (size_t)((uintptr_t)cursors[i].next - (uintptr_t)buffers[i]);
        send_number(moved);
        if (!core->streams[i].is_input) {
            reorder_records(buffers[i], moved, &core->streams[i]);
            send(buffers[i], moved);
        }
        free(buffers[i]);
    }
    free(state);
    fflush(stdout);
}

int main(int argc, char **argv) {
    const remote_core *cores = remote_programs[atoi(argv[argc - 1])];
    for (;;) serve(&cores[receive_number()]);
}
