/* Keeps the size at each of 128 prices on both sides of a book, and reports each change of the best bid or ask. */
#include "peer.h"

enum { BID, ASK };
enum { LEVELS = 128 };
typedef struct { uint8_t side, level; uint32_t size; } Input, Output;
typedef struct { uint32_t sizes[2][LEVELS]; uint64_t occupied[2][2]; uint8_t best[2]; } State;
static const State initial = {0};

static uint8_t best_of(uint64_t low, uint64_t high)
{
    return high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll(low | 1);
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        uint8_t side = in[i].side, level = in[i].level;
        REQUIRE(side <= ASK && level < LEVELS);
        s->sizes[side][level] = in[i].size;
        uint64_t bit = (uint64_t)1 << level % 64, *occupied = s->occupied[side];
        if (in[i].size == 0) occupied[level / 64] &= ~bit;
        else occupied[level / 64] |= bit;
        if (level < s->best[side]) continue;
        uint8_t best = s->best[side] = best_of(occupied[0], occupied[1]);
        out[written++] = (Output){side, best, s->sizes[side][best]};
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Most updates are near the best price, and 30% of them empty their level. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        in[i].side = below(2);
        in[i].level = 90 - zipf(90);
        in[i].size = chance(0.3) ? 0 : 1 + lognormal(200, 1);
    }
}
#endif
