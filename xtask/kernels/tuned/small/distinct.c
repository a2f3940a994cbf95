/* A HyperLogLog sketch of the distinct visitors, reported at the end. */
#include "peer.h"

enum { BITS = 10, REGISTERS = 1 << BITS };
typedef struct { uint64_t user; } Input;
typedef struct { uint16_t index; uint8_t rank; } Output;
typedef struct { uint8_t ranks[REGISTERS]; } State;
static const State initial = {0};

static uint64_t mix(uint64_t key)
{
    uint64_t h = (key ^ key >> 33) * 0xff51afd7ed558ccd;
    h = (h ^ h >> 33) * 0xc4ceb9fe1a85ec53;
    return h ^ h >> 33;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    (void)out;
    for (size_t i = 0; i < n; i++) {
        uint64_t hash = mix(in[i].user), index = hash >> (64 - BITS);
        uint8_t rank = __builtin_clzll(hash << BITS | 1 << (BITS - 1)) + 1;
        s->ranks[index] = MAX(s->ranks[index], rank);
    }
    return (Progress){n, 0};
}

static size_t flush(const State *restrict s, Output *restrict out)
{
    for (uint16_t i = 0; i < REGISTERS; i++) out[i] = (Output){i, s->ranks[i]};
    return REGISTERS;
}

PEER(0, flush, REGISTERS)

#ifdef GENERATOR
/* Ten million users, of whom a few come often. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) in[i].user = zipf(10000000);
}
#endif
