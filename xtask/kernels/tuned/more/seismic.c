/* A seismometer's trigger at 100 Hz, in integers: three axes lose their offsets, and short over long averages of energy mark each event. */
#include <stdlib.h>

#include "peer.h"

enum { AXES = 3 };
typedef struct { int32_t counts[AXES]; } Input;
typedef struct { uint64_t onset; uint32_t length; int32_t peak; uint32_t crossings; bool is_vertical; } Output;
typedef struct { int64_t offset; int32_t recent[3]; } Axis;
typedef struct { int64_t trigger_tenths, release_tenths; uint32_t shortest; int64_t slow, fast; uint64_t step; Axis axes[AXES]; Output event; bool is_on, was_up; } State;
static const State initial = {40, 15, 100, 1 << 24};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->step++) {
        int32_t motion[AXES];
        int64_t energy = 0;
        for (int k = 0; k < AXES; k++) { /* a high-pass, and then a binomial low-pass */
            Axis *a = &s->axes[k];
            int32_t counts = in[i].counts[k];
            a->offset += counts - (a->offset >> 7);
            int32_t x = SUB(counts, (int32_t)(a->offset >> 7)), pair = ADD(a->recent[0], a->recent[1]), middle = MUL(pair, 3), most = ADD(x, middle);
            motion[k] = ADD(most, a->recent[2]) >> 3;
            a->recent[2] = a->recent[1], a->recent[1] = a->recent[0], a->recent[0] = x;
            energy += (int64_t)motion[k] * motion[k];
        }
        s->fast += energy - (s->fast >> 5);
        bool is_up = motion[2] > 0;
        Output *e = &s->event;
        if (s->is_on) {
            for (int k = 0; k < AXES; k++) e->peak = MAX(e->peak, abs(motion[k]));
            e->crossings += is_up != s->was_up;
            e->length++;
            if (10 * (s->fast >> 5) < MUL(s->release_tenths, s->slow >> 11) || e->length >= 12000) {
                if (e->length >= s->shortest) out[written++] = *e;
                s->is_on = false;
            }
        } else { /* the background stands still during an event */
            s->slow = ADD(s->slow, energy - (s->slow >> 11));
            if (10 * (s->fast >> 5) > MUL(s->trigger_tenths, s->slow >> 11))
                s->is_on = true, *e = (Output){.onset = s->step, .is_vertical = abs(motion[2]) > MAX(abs(motion[0]), abs(motion[1]))};
        }
        s->was_up = is_up;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Noise and the sea's swell on an offset, passing lorries, and earthquakes whose shear wave follows the first. */
static void generate(Input *in, size_t n)
{
    double first = 0, shear = 0, size = 0, ring[AXES][2] = {{0}};
    int delay = 0;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.0001)) size = lognormal(150, 1.2), first += size, delay = 200 + below(800);
        if (delay && !--delay) shear += 2.5 * size;
        if (chance(0.0002)) shear += 40;
        first *= 0.995, shear *= 0.997;
        for (int k = 0; k < AXES; k++) {
            double x = 1.7 * ring[k][0] - 0.85 * ring[k][1] + (k == 2 ? first + 0.3 * shear : 0.3 * first + shear) * normal();
            ring[k][1] = ring[k][0], ring[k][0] = x;
            in[i].counts[k] = 300 * (k - 1) + 60 * sin(0.011 * i + k) + 80 * normal() + x;
        }
    }
}
#endif
