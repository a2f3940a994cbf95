/* The 64 most frequent keys, by the space-saving method: a new key takes the place of the rarest. */
#include "peer.h"

enum { SLOTS = 64 };
typedef struct { uint32_t key; } Input;
typedef struct { uint32_t count; } Output;
typedef struct { uint32_t keys[SLOTS], counts[SLOTS]; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i = 0;
    for (; i < n; i++) {
        uint32_t slot = 0;
        while (slot < SLOTS && s->keys[slot] != in[i].key) slot++;
        if (slot == SLOTS) {
            uint32_t least = UINT32_MAX;
            slot = 0;
            for (uint32_t k = 0; k < SLOTS; k++)
                if (s->counts[k] < least) least = s->counts[k], slot = k;
            s->keys[slot] = in[i].key;
        }
        out[i].count = s->counts[slot] = ADD(s->counts[slot], 1);
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) in[i].key = zipf(1000);
}
#endif
