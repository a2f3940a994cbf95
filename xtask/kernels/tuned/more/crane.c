/* The rated capacity limiter of a mobile crane at 50 Hz: a load chart, outrigger, wind and hook checks, and the motions they inhibit. */
#include "peer.h"

enum { NORMAL, WARNING, OVERLOAD };
enum { HOIST = 1, LUFF_DOWN = 2, EXTEND = 4, SLEW = 8 };
static const float RADII[8] = {3, 5, 7, 10, 14, 18, 24, 32};
static const float TONNES[3][8] = { /* for a short, a medium and a long boom */
    {50, 36, 26, 17, 10, 6.5f, 0, 0},
    {30, 28, 22, 15, 9.5f, 6.2f, 3.6f, 0},
    {14, 14, 13, 11, 8.2f, 5.8f, 3.4f, 1.7f},
};
typedef struct { float boom, elevation, rope_kn, wind, pads_kn[4]; uint8_t falls; bool hook_at_top, bypass; } Input;
typedef struct { uint64_t step; float usage, radius; uint8_t level, inhibit; } Output;
typedef struct { float wind_limit, hook_tonnes, tonnes, gust; uint64_t step; uint32_t over, light[4]; uint8_t level, inhibit; } State;
static const State initial = {.wind_limit = 12, .hook_tonnes = 0.4f};

static inline float max(float a, float b) { return MAX(a, b); }
static inline uint32_t streak(uint32_t n, bool c) { return c ? n + (n < UINT32_MAX) : 0; }

/* The cosine, to 0.1% of full scale, from 0 to 90 degrees. */
static inline float cosine(float degrees)
{
    float x = degrees * 0.017453292f, square = x * x;
    return 1 - square * (0.5f - square * (0.041666668f - square * 0.0013888889f));
}

static inline float capacity(float boom, float radius)
{
    const float *row = TONNES[boom <= 20 ? 0 : boom <= 28 ? 1 : 2];
    if (radius <= RADII[0]) return row[0];
    for (int k = 1; k < 8; k++)
        if (radius <= RADII[k]) {
            float share = (radius - RADII[k - 1]) / (RADII[k] - RADII[k - 1]);
            return row[k - 1] + share * (row[k] - row[k - 1]);
        }
    return 0;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->step++) {
        const Input *x = &in[i];
        REQUIRE(x->falls > 0);
        s->tonnes += 0.1f * (x->rope_kn * x->falls / 9.81f + s->hook_tonnes - s->tonnes);
        s->gust = max(x->wind, s->gust * 0.998f);
        float radius = x->boom * cosine(x->elevation) - 1.5f;
        float usage = s->tonnes / max(capacity(x->boom, radius), 0.1f);

        bool lifting_off = false;
        for (int p = 0; p < 4; p++) {
            s->light[p] = streak(s->light[p], x->pads_kn[p] < 15);
            if (s->light[p] >= 25) lifting_off = true;
        }

        s->over = streak(s->over, usage > 1);
        uint8_t now;
        switch (s->level) {
        case NORMAL: now = usage > 0.9f ? WARNING : NORMAL; break;
        case WARNING: now = s->over >= 10 ? OVERLOAD : usage < 0.85f ? NORMAL : WARNING; break;
        default: now = usage < 0.95f ? WARNING : OVERLOAD;
        }

        uint8_t stops = 0;
        if (now == OVERLOAD && !(x->bypass && usage < 1.1f)) stops |= HOIST | LUFF_DOWN | EXTEND;
        if (x->hook_at_top) stops |= HOIST | EXTEND;
        if (lifting_off) stops |= LUFF_DOWN | EXTEND | SLEW;
        if (s->gust > s->wind_limit) stops |= EXTEND;

        if (now != s->level || stops != s->inhibit || s->step % 50 == 0) out[written++] = (Output){s->step, usage, radius, now, stops};
        s->level = now, s->inhibit = stops;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Lifts of a minute or two in gusty wind. Most are well inside the chart, and a few go past it. */
static void generate(Input *in, size_t n)
{
    double boom = 20, elevation = 60, slew = 0, load = 0, gust = 0, to_boom = 0, to_elevation = 0, share = 0, weight = 0;
    size_t t = 0, length = 0;
    bool two_block = false, bypass = false;
    for (size_t i = 0; i < n; i++, t++) {
        if (t == length) {
            t = 0, length = 3000 + below(3000);
            to_boom = 14 + 22 * uniform(), to_elevation = 40 + 35 * uniform();
            share = chance(0.12) ? 0.9 + 0.25 * uniform() : 0.25 + 0.55 * uniform();
            weight = share * capacity(to_boom, to_boom * cosine(to_elevation) - 1.5);
            two_block = chance(0.05), bypass = chance(0.05);
        }
        boom += 0.004 * (to_boom - boom);
        elevation += 0.004 * (to_elevation - elevation);
        bool hanging = t > 900 && t < length - 400;
        load += 0.02 * ((hanging ? weight : 0) - load);
        if (hanging) slew += 0.0008;
        gust = 0.998 * gust + 0.13 * normal();
        in[i] = (Input){boom + 0.01 * normal(), elevation + 0.05 * normal(), load * 9.81 / 4 * (1 + 0.02 * sin(0.2 * t)) + 0.1 * normal(),
                        fabs(6 + gust + 0.2 * normal()), {0}, 4, two_block && t > 1500 && t < 1650, bypass};
        for (int p = 0; p < 4; p++)
            in[i].pads_kn[p] = fmax(0, 110 + load / weight * share * 98 * cos(slew + 1.5708 * p) + 2 * normal());
    }
}
#endif
