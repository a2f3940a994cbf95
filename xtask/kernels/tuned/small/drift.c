/* Two-sided CUSUM on a production line's weights: reports when they have drifted from the target, with the count of
 * items that were out of tolerance so far. */
#include "peer.h"

typedef struct { float grams; } Input;
typedef struct { uint64_t step; uint32_t rejects; bool heavy; } Output;
typedef struct { float target, slack, threshold, tolerance, above, below; uint32_t rejects; uint64_t step; } State;
static const State initial = {.target = 500, .slack = 1, .threshold = 12, .tolerance = 5};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    State c = *s;
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        REQUIRE(isfinite(in[i].grams));
        float error = in[i].grams - c.target;
        if (c.above > c.threshold || c.below > c.threshold) c.above = c.below = 0;
        c.above = MAX(0, c.above + error - c.slack);
        c.below = MAX(0, c.below - error - c.slack);
        if (fabsf(error) > c.tolerance) c.rejects = ADD(c.rejects, 1);
        bool heavy = c.above > c.threshold;
        if (heavy || c.below > c.threshold) out[written++] = (Output){c.step + i, c.rejects, heavy};
    }
    s->above = c.above, s->below = c.below, s->rejects = c.rejects, s->step += n;
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* The line is mostly on target, and is two grams off for a hundred items or so now and then. */
static void generate(Input *in, size_t n)
{
    double offset = 0;
    for (size_t i = 0; i < n; i++) {
        if (chance(offset == 0 ? 0.001 : 0.01)) offset = offset != 0 ? 0 : chance(0.5) ? 2 : -2;
        in[i].grams = 500 + offset + 2 * normal();
    }
}
#endif
