/* Removes spikes from a signal: each result is the median of the last five samples. */
#include "peer.h"

enum { WIDTH = 5 };
typedef struct { int32_t value; } Input, Output;
typedef struct { int32_t recent[WIDTH]; } State;
static const State initial = {0};

static void order(int32_t *a, int32_t *b)
{
    int32_t low = MIN(*a, *b);
    *b = MAX(*a, *b);
    *a = low;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    int32_t w0 = s->recent[0], w1 = s->recent[1], w2 = s->recent[2], w3 = s->recent[3], w4 = s->recent[4];
    for (size_t i = 0; i < n; i++) {
        w0 = w1, w1 = w2, w2 = w3, w3 = w4, w4 = in[i].value;
        int32_t a = w0, b = w1, c = w2, d = w3, e = w4;
        order(&a, &b), order(&b, &c), order(&c, &d), order(&d, &e);
        order(&a, &b), order(&b, &c), order(&c, &d);
        order(&a, &b), order(&b, &c);
        out[i].value = c;
    }
    *s = (State){{w0, w1, w2, w3, w4}};
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A slow wave with noise, and a spike in 1% of the samples. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        double noise = 200 * normal();
        in[i].value = 20000 * sin(i * 0.01) + noise + (chance(0.01) ? 500000 : 0);
    }
}
#endif
