/* Serves calls of the C API on standard input and output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "remote.h"

static const bool IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

void remote_fail(const char *why) {
    fputs(why, stderr);
    exit(1);
}

/* Replies go out only when there is nothing left to do. */
void remote_receive(void *bytes, size_t length) {
    static unsigned char buffer[1 << 16], *next;
    static size_t left;
    for (size_t done = 0, part; done < length; done += part, next += part, left -= part) {
        if (left == 0) {
            fflush(stdout);
            const ssize_t count = read(STDIN_FILENO, buffer, sizeof buffer);
            if (count <= 0) exit(0);
            next = buffer, left = (size_t)count;
        }
        part = length - done < left ? length - done : left;
        memcpy((unsigned char *)bytes + done, next, part);
    }
}

static void send(const void *bytes, size_t length) {
    if (length > 0) fwrite(bytes, 1, length, stdout);
}

uint64_t remote_receive_number(void) {
    uint64_t number;
    remote_receive(&number, sizeof number);
    return IS_BIG_ENDIAN ? __builtin_bswap64(number) : number;
}

static void send_number(uint64_t number) {
    if (IS_BIG_ENDIAN) number = __builtin_bswap64(number);
    send(&number, sizeof number);
}

/* Changes records between little-endian and this processor's order. */
static void reorder(unsigned char *bytes, size_t length, size_t record_size, const remote_run *runs) {
    for (size_t at = 0; IS_BIG_ENDIAN && at < length; at += record_size) {
        for (const remote_run *run = runs; run->count > 0; run++) {
            for (uint32_t i = 0; i < run->count; i++) {
                unsigned char *low = bytes + at + run->offset + i * run->size, *high = low + run->size - 1;
                for (; low < high; low++, high--) {
                    unsigned char byte = *low;
                    *low = *high, *high = byte;
                }
            }
        }
    }
}

uint64_t remote_extern(uint64_t number, size_t count, const uint64_t *arguments) {
    send_number(REMOTE_EXTERN), send_number(number), send_number(count);
    for (size_t i = 0; i < count; i++) send_number(arguments[i]);
    if (remote_receive_number() != REMOTE_ANSWER) remote_fail("an extern function got no answer");
    return remote_receive_number();
}

/* Between calls the state is little-endian. */
static void call(const remote_core *core, unsigned char *state) {
    const uint64_t entry = remote_receive_number(), is_state_wanted = remote_receive_number();
    unsigned char *const written = state + remote_receive_number(), *buffers[REMOTE_MAX_STREAMS];
    remote_cursor cursors[REMOTE_MAX_STREAMS];
    remote_receive(written, (size_t)remote_receive_number());
    for (size_t i = 0; i < core->stream_count; i++) {
        const remote_stream *stream = &core->streams[i];
        const size_t length = (size_t)remote_receive_number();
        buffers[i] = remote_allocate(1 + i, length);
        cursors[i] = (remote_cursor){buffers[i], buffers[i] ? buffers[i] + length : NULL, remote_receive_number() != 0};
        if (!stream->is_input) continue;
        remote_receive(buffers[i], length);
        reorder(buffers[i], length, stream->record_size, stream->scalars);
    }

    reorder(state, core->state_size, core->state_size, core->scalars);
    const uint32_t status = core->call(entry, state, cursors);
    reorder(state, core->state_size, core->state_size, core->scalars);

    send_number(REMOTE_RETURN), send_number(status);
    for (size_t i = 0; i < core->stream_count; i++) {
        const remote_stream *stream = &core->streams[i];
        const size_t moved = (size_t)((uintptr_t)cursors[i].next - (uintptr_t)buffers[i]);
        if (moved > (uintptr_t)cursors[i].end - (uintptr_t)buffers[i]) remote_fail("it left a pointer out of place");
        send_number(moved);
        if (!stream->is_input) {
            reorder(buffers[i], moved, stream->record_size, stream->scalars);
            send(buffers[i], moved);
        }
        remote_free(1 + i, buffers[i]);
    }
    const size_t shown = is_state_wanted || entry != REMOTE_RUN || status == REMOTE_FAULT ? core->state_size : 0;
    send_number(shown), send(state, shown);
}

int main(void) {
    static char replies[1 << 16];
    const remote_core *core = NULL;
    unsigned char *state = NULL;
    setvbuf(stdout, replies, _IOFBF, sizeof replies);
    for (;;) {
        const uint64_t command = remote_receive_number();
        if (command == REMOTE_CHOOSE) {
            if (state) remote_free(0, state);
            core = remote_choose();
            state = memset(remote_allocate(0, core->state_size), 0xA5, core->state_size);
        } else if (command == REMOTE_CALL && core) {
            call(core, state);
        } else {
            remote_fail("a command is out of place");
        }
    }
}
