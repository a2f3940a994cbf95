/* A model of a four-way cache that evicts the line used longest ago. It reports every miss. */
#include "peer.h"

enum { SETS = 64, WAYS = 4, LINE = 64 };
typedef struct { uint32_t address; } Input;
typedef struct { uint32_t line, evicted; } Output;
typedef struct { uint32_t lines[SETS][WAYS]; uint64_t used[SETS][WAYS], step; } State;
static const State initial = {.lines = {[0 ... SETS - 1] = {[0 ... WAYS - 1] = UINT32_MAX}}};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    uint64_t step = s->step;
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        uint32_t line = in[i].address / LINE, *lines = s->lines[line % SETS];
        uint64_t *used = s->used[line % SETS];
        size_t way = 0;
        while (way < WAYS && lines[way] != line) way++;
        if (way == WAYS) {
            way = 0;
            for (size_t other = 1; other < WAYS; other++)
                if (used[other] < used[way]) way = other;
            out[written++] = (Output){line, lines[way]};
            lines[way] = line;
        }
        used[way] = step + i;
    }
    s->step = step + n;
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Short scans of eight-byte words, which start at popular places more often than at others. */
static void generate(Input *in, size_t n)
{
    uint32_t address = 0;
    for (size_t i = 0; i < n; i++) in[i].address = address = chance(0.2) ? zipf(4096) * 200 : address + 8;
}
#endif
