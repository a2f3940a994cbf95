/* Splits text into words, and gives the length and FNV-1a hash of each in lower case. */
#include "peer.h"

#define BASIS 0x811c9dc5u
#define PRIME 0x01000193u

typedef struct { uint8_t byte; } Input;
typedef struct { uint32_t hash, length; } Output, State;
static const State initial = {.hash = BASIS};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    uint32_t hash = s->hash, length = s->length;
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        uint8_t lower = in[i].byte | 0x20;
        if (lower >= 'a' && lower <= 'z') {
            hash = (hash ^ lower) * PRIME;
            length = ADD(length, 1);
        } else if (length > 0) {
            out[written++] = (Output){hash, length};
            hash = BASIS;
            length = 0;
        }
    }
    *s = (State){hash, length};
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Words of about five letters, with some capitals and commas. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n;) {
        for (int left = 1 + lognormal(3.5, 0.5); left > 0 && i < n; left--)
            in[i++].byte = (chance(0.03) ? 'A' : 'a') + zipf(26);
        if (i < n && chance(0.1)) in[i++].byte = ',';
        if (i < n) in[i++].byte = ' ';
    }
}
#endif
