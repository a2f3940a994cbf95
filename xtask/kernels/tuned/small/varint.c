/* Decodes the differences in a stream of zigzag varints, and gives their running sum. */
#include "peer.h"

typedef struct { uint8_t byte; } Input;
typedef struct { int64_t value; } Output;
typedef struct { uint64_t bits; uint32_t shift; int64_t value; } State;
static const State initial = {0};

static int64_t unzigzag(uint64_t n) { return (int64_t)(n >> 1) ^ -(int64_t)(n & 1); }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    uint64_t bits = s->bits;
    uint32_t shift = s->shift;
    int64_t value = s->value;
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        REQUIRE(shift < 64);
        bits |= (uint64_t)(in[i].byte & 0x7f) << shift;
        if (in[i].byte >= 0x80) {
            shift += 7;
            continue;
        }
        value = ADD(value, unzigzag(bits));
        out[written++].value = value;
        bits = shift = 0;
    }
    *s = (State){bits, shift, value};
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* About three in four differences fit one byte. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n;) {
        uint64_t rest = lognormal(40, 1.7);
        for (; rest >= 0x80 && i < n; rest >>= 7) in[i++].byte = rest | 0x80;
        if (i < n) in[i++].byte = rest;
    }
}
#endif
