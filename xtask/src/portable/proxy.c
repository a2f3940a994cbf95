/* Stands between the runtime of executables and a server, whose command is in $REMOTE_SERVER. The program's number
 * there is in $REMOTE_PROGRAM. Each call is on a new instance, which is given the whole state. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proxy.h"

static FILE *to_server, *from_server;

static void start_server(void) {
    int calls[2], returns[2];
    if (pipe(calls) || pipe(returns)) abort();
    if (fork() == 0) {
        dup2(calls[0], 0), dup2(returns[1], 1), close(calls[1]), close(returns[0]);
        execl("/bin/sh", "sh", "-c", getenv("REMOTE_SERVER"), (char *)NULL);
        abort();
    }
    close(calls[0]), close(returns[1]);
    to_server = fdopen(calls[1], "w"), from_server = fdopen(returns[0], "r");
}

static void send(const void *bytes, size_t length) {
    if (length > 0) fwrite(bytes, 1, length, to_server);
}

static void receive(void *bytes, size_t length) {
    fflush(to_server);
    if (length > 0 && fread(bytes, 1, length, from_server) != length) abort();
}

static void send_number(uint64_t number) { send(&number, sizeof number); }

static uint64_t receive_number(void) {
    uint64_t number;
    receive(&number, sizeof number);
    return number;
}

uint32_t proxy_call(const proxy_core *core, uint64_t entry, void *state, char *io) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!to_server) start_server();
    send_number(REMOTE_CHOOSE), send_number(atol(getenv("REMOTE_PROGRAM"))), send_number(core->number);
    send_number(REMOTE_CALL), send_number(entry), send_number(true);
    send_number(0), send_number(core->state_size), send(state, core->state_size);
    for (size_t i = 0; i < core->stream_count; i++) {
        const proxy_stream *stream = &core->streams[i];
        const remote_cursor *cursor = io ? (remote_cursor *)(io + stream->offset) : &(remote_cursor){0};
        const size_t length = (size_t)((char *)cursor->end - (char *)cursor->next);
        send_number(length), send_number(stream->can_end && cursor->ended);
        if (stream->is_input) send(cursor->next, length);
    }
    while (receive_number() == REMOTE_EXTERN) {
        const uint64_t number = receive_number(), count = receive_number();
        uint64_t arguments[count + 1];
        receive(arguments, count * sizeof *arguments);
        send_number(REMOTE_ANSWER), send_number(proxy_extern(number, arguments));
    }
    const uint32_t status = (uint32_t)receive_number();
    for (size_t i = 0; i < core->stream_count; i++) {
        const size_t moved = receive_number();
        if (moved == 0) continue;
        remote_cursor *cursor = (remote_cursor *)(io + core->streams[i].offset);
        if (!core->streams[i].is_input) receive(cursor->next, moved);
        cursor->next = (char *)cursor->next + moved;
    }
    receive(state, receive_number());
    pthread_mutex_unlock(&lock);
    return status;
}
