/* Calls of the C API across two pipes, to a server that may run on another processor.
 *
 * Every number is eight bytes, and every scalar little-endian. The server keeps nothing between calls.
 *
 *   call:    core, entry, the state; for each cursor its length, `ended`, and the bytes of an input
 *   extern:  REMOTE_EXTERN, its number, how many arguments, and those; the client answers with the result
 *   return:  REMOTE_RETURN, the status, the state; for each cursor how far it moved, and those bytes of an output
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { REMOTE_INIT, REMOTE_RUN, REMOTE_FINISH, REMOTE_RECOVER };
enum { REMOTE_RETURN, REMOTE_EXTERN };

typedef struct { void *next, *end; bool ended; } remote_cursor;

/* Scalars of one size, side by side. A list of these ends with a count of 0. */
typedef struct { uint32_t offset, size, count; } remote_run;

typedef struct {
    size_t record_size;
    const remote_run *scalars;
    bool is_input;
} remote_stream;

typedef struct {
    uint32_t (*call)(uint64_t entry, void *state, remote_cursor *cursors);
    size_t state_size;
    const remote_run *scalars;
    size_t stream_count;
    const remote_stream *streams;
} remote_core;

uint64_t remote_extern(uint64_t number, size_t count, const uint64_t *arguments);

#define REMOTE_PUN(From, To, value) (((union { From from; To to; }){value}).to)
