/* Calls of the C API across two pipes. Every number is eight bytes, and every scalar little-endian.
 *
 * The client's commands:
 *   REMOTE_CHOOSE  whatever `remote_choose` reads. It begins a new instance of a core.
 *   REMOTE_CALL    the entry; whether to show the state; an offset in the state, a length, and bytes to put there first;
 *                  for each cursor its length, `ended`, and the bytes of an input
 *   REMOTE_ANSWER  an extern function's result
 *
 * The server's replies to a call:
 *   REMOTE_EXTERN  the function's number, how many arguments, and those. It waits for an answer.
 *   REMOTE_RETURN  the status; for each cursor how far it moved, and those bytes of an output; a length, and the state.
 *                  The length is 0 after a `run` that did not fault, unless the state was asked for.
 *
 * A client that knows what it will say may say it all at once.
 */
#ifndef REMOTE_H
#define REMOTE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { REMOTE_CHOOSE, REMOTE_CALL, REMOTE_ANSWER };
enum { REMOTE_RETURN, REMOTE_EXTERN };
enum { REMOTE_INIT, REMOTE_RUN, REMOTE_FINISH, REMOTE_RECOVER, REMOTE_ENTRIES };
enum { REMOTE_FAULT = 2, REMOTE_MAX_STREAMS = 256 };

typedef struct { void *next, *end; bool ended; } remote_cursor;

/* Scalars of one size, side by side. A list of these ends with a count of 0. Only a big-endian server reads them. */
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

/* Of server.c. */
void remote_receive(void *bytes, size_t length);
uint64_t remote_receive_number(void);
uint64_t remote_extern(uint64_t number, size_t count, const uint64_t *arguments);
void remote_fail(const char *why);

/* Of what it is linked with. Slot 0 is for the state, and each cursor has one of the next. */
const remote_core *remote_choose(void);
unsigned char *remote_allocate(size_t slot, size_t length);
void remote_free(size_t slot, unsigned char *bytes);

#define REMOTE_PUN(From, To, value) (((union { From from; To to; }){value}).to)

#endif
