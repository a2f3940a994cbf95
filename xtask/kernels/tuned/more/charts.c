/* Process control for eight gauges of a production line: run rules, a moving average and cumulative sums on each. */
#include "peer.h"

enum { GAUGES = 8 };
static const struct { double target, sigma; } SPECS[GAUGES] = {
    {25.4, 0.01}, {12.7, 0.008}, {80, 0.05}, {3.2, 0.004}, {150, 1.5}, {0.8, 0.06}, {45, 0.2}, {6.35, 0.005}};
typedef struct { uint8_t gauge; double value; } Input;
typedef struct { uint64_t step; uint8_t gauge, rules; double score; } Output;
typedef struct { uint16_t above, below; } Zone;
typedef struct { Zone outer, inner, side, trend; double last, average, high, low; } Chart;
typedef struct { double weight, slack, decision; uint64_t step; Chart charts[GAUGES]; } State;
static const State initial = {0.2, 0.5, 5};

static inline bool crowds(Zone *zone, double z, double line, int needed, int among)
{
    zone->above = zone->above << 1 | (z > line), zone->below = zone->below << 1 | (z < -line);
    unsigned mask = (1u << among) - 1;
    return __builtin_popcount(zone->above & mask) >= needed || __builtin_popcount(zone->below & mask) >= needed;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->step++) {
        uint8_t gauge = in[i].gauge;
        REQUIRE(gauge < GAUGES);
        Chart *c = &s->charts[gauge];
        double z = (in[i].value - SPECS[gauge].target) / SPECS[gauge].sigma;
        c->average += s->weight * (z - c->average);
        c->high = MAX(c->high + z - s->slack, 0), c->low = MAX(c->low - z - s->slack, 0);
        uint8_t rules = (fabs(z) > 3) | crowds(&c->outer, z, 2, 2, 3) << 1 | crowds(&c->inner, z, 1, 4, 5) << 2 |
                        crowds(&c->side, z, 0, 9, 9) << 3 | crowds(&c->trend, z - c->last, 0, 6, 6) << 4 |
                        (fabs(c->average) > 3 * sqrt(s->weight / (2 - s->weight))) << 5 | (c->high > s->decision || c->low > s->decision) << 6;
        c->last = z;
        if (rules) {
            out[written++] = (Output){s->step, gauge, rules, z};
            *c = (Chart){0};
        }
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Each part passes the gauges in order. Now and then a tool shifts, until it is set right. */
static void generate(Input *in, size_t n)
{
    double shift[GAUGES] = {0};
    for (size_t i = 0; i < n; i++) {
        int k = i % GAUGES;
        if (chance(shift[k] ? 0.05 : 0.002)) shift[k] = shift[k] ? 0 : 1.2 * normal();
        in[i] = (Input){k, SPECS[k].target + SPECS[k].sigma * (shift[k] + 0.9 * normal())};
    }
}
#endif
