/* A count-min sketch of traffic, which reports a flow each time that it passes another mebibyte. */
#include "peer.h"

enum { ROWS = 4, BITS = 10 };
static const uint32_t seeds[ROWS] = {0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f};

typedef struct { uint32_t flow; uint16_t size; } Input;
typedef struct { uint32_t flow, bytes; } Output;
typedef struct { uint32_t counts[ROWS][1 << BITS]; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        uint32_t flow = in[i].flow, size = in[i].size, estimate = UINT32_MAX;
        for (int row = 0; row < ROWS; row++) {
            uint32_t *count = &s->counts[row][flow * seeds[row] >> (32 - BITS)];
            *count = ADD(*count, size);
            estimate = MIN(estimate, *count);
        }
        if (estimate >> 20 != (estimate - size) >> 20) out[written++] = (Output){flow, estimate};
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A few flows carry most of the traffic. Packets are either full or small. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        in[i].flow = 0x0a000000 + zipf(100000);
        in[i].size = chance(0.5) ? 1500 : 40 + below(200);
    }
}
#endif
