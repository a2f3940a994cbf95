/* What the proxy is told of a program. */
#include "remote.h"

typedef struct { size_t offset; bool is_input, can_end; } proxy_stream;

typedef struct {
    uint64_t number;
    size_t state_size, stream_count;
    const proxy_stream *streams;
} proxy_core;

uint32_t proxy_call(const proxy_core *core, uint64_t entry, void *state, char *io);

/* Calls the C library, so that every platform gets the same answers. */
uint64_t proxy_extern(uint64_t number, const uint64_t *arguments);

/* The API of a core, and its row in the runtime's table. */
#define PROXY_API(core) \
    static void core##_init(void *state) { proxy_call(&core, REMOTE_INIT, state, NULL); } \
    static uint32_t core##_run(void *state, char *io) { return proxy_call(&core, REMOTE_RUN, state, io); } \
    static uint32_t core##_finish(void *state, char *io) { return proxy_call(&core, REMOTE_FINISH, state, io); }
#define PROXY_ROW(core) core##_init, core##_run, core##_finish, NULL
