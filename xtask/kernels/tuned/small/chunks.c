/* Cuts a byte stream into chunks where a rolling hash says so, and gives the Adler-32 checksum of each. */
#include "peer.h"

enum { MODULUS = 65521, SHORTEST = 64, LONGEST = 4096 };
typedef struct { uint8_t byte; } Input;
typedef struct { uint32_t length, checksum; } Output;
typedef struct { uint64_t rolling; uint32_t length, a, b; } State;
static const State initial = {.a = 1};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    uint64_t rolling = s->rolling;
    uint32_t length = s->length, a = s->a, b = s->b;
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        rolling = (rolling << 1) + (in[i].byte + 1) * 0x9e3779b97f4a7c15;
        a = (a + in[i].byte) % MODULUS;
        b = (b + a) % MODULUS;
        length++;
        if ((length >= SHORTEST && rolling >> 56 == 0) || length == LONGEST) {
            out[written++] = (Output){length, b << 16 | a};
            length = 0, a = 1, b = 0;
        }
    }
    *s = (State){rolling, length, a, b};
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Bytes of which the small ones are common. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) in[i].byte = zipf(256);
}
#endif
