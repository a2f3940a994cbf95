/* Matches responses to requests, and reports one that is late or unasked for, and a request whose slot is still taken. */
#include "peer.h"

enum { REQUEST, RESPONSE };
enum { LATE, UNEXPECTED, UNANSWERED };
enum { SLOTS = 512 };
typedef struct { uint64_t time; uint32_t id; uint8_t kind; } Input;
typedef struct { uint64_t time; uint32_t id; uint8_t problem; } Output;
typedef struct { uint64_t deadline, since[SLOTS]; uint32_t ids[SLOTS]; } State;
static const State initial = {.deadline = 2000};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    uint64_t deadline = s->deadline;
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        uint32_t id = in[i].id, slot = id % SLOTS;
        uint64_t time = in[i].time, since = s->since[slot];
        REQUIRE(in[i].kind <= RESPONSE);
        if (in[i].kind == REQUEST) {
            if (since != 0) out[written++] = (Output){time, s->ids[slot], UNANSWERED};
            s->since[slot] = time;
            s->ids[slot] = id;
        } else if (since == 0 || s->ids[slot] != id) {
            out[written++] = (Output){time, id, UNEXPECTED};
        } else {
            if (SUB(time, since) > deadline) out[written++] = (Output){time, id, LATE};
            s->since[slot] = 0;
        }
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Up to 16 requests wait at once, and are answered in any order. One response in 500 is lost, and as many are stray. */
static void generate(Input *in, size_t n)
{
    uint32_t waiting[16], count = 0, next = 1;
    uint64_t time = 1;
    for (size_t i = 0; i < n; i++) {
        time += (uint64_t)exponential(30);
        if (below(16) >= count) {
            in[i] = (Input){time, next, REQUEST};
            if (!chance(0.002)) waiting[count++] = next;
            next++;
        } else if (chance(0.002)) {
            in[i] = (Input){time, below(next), RESPONSE};
        } else {
            uint32_t *answered = &waiting[below(count)];
            in[i] = (Input){time, *answered, RESPONSE};
            *answered = waiting[--count];
        }
    }
}
#endif
