/* An echo sounder: a matched filter for a Barker code, a detector with a constant false-alarm rate, and a track of the bottom. */
#include "peer.h"

enum { GUARD = 2, TRAINING = 16, CELLS = 2 * (TRAINING + GUARD) + 1, BLANKING = 60 };
static const int32_t CODE[13] = {1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1};
typedef struct { int16_t i, q; bool ping; } Input;
typedef struct { uint32_t ping; float depth; uint16_t fish; bool locked; } Output;
typedef struct { int32_t i, q; } Sample;
typedef struct {
    uint64_t threshold, power[CELLS], leading, trailing, strongest;
    Sample recent[13];
    float metres_per_sample, depth, slope, found;
    uint32_t next, range, pings, misses;
    uint16_t targets, fish;
    bool has_found;
} State;
static const State initial = {.threshold = 12, .metres_per_sample = 0.075f, .misses = 5};

static inline uint64_t back(const State *s, uint32_t age) { return s->power[(s->next + CELLS - 1 - age) % CELLS]; }

static inline void target(State *s, uint32_t range, uint64_t strength)
{
    float metres = range * s->metres_per_sample;
    if ((s->misses >= 5 || fabsf(metres - s->depth) < 2) && strength > s->strongest)
        s->strongest = strength, s->found = metres, s->has_found = true, s->fish = s->targets;
    if (s->targets < UINT16_MAX) s->targets++;
}

static inline Output end_ping(State *s)
{
    if (s->has_found) {
        if (s->misses >= 5) s->depth = s->found, s->slope = 0;
        else {
            float error = s->found - (s->depth + s->slope);
            s->depth += s->slope + 0.5f * error;
            s->slope += 0.1f * error;
        }
        s->misses = 0;
    } else s->misses = MIN(s->misses + 1, 5);
    Output sounding = {s->pings, s->depth, s->fish, s->misses < 5};
    s->targets = s->fish = 0, s->strongest = 0, s->has_found = false;
    return sounding;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        if (in[i].ping) {
            Output sounding = end_ping(s);
            s->pings = ADD(s->pings, 1);
            out[written++] = sounding;
            s->range = 0;
        }
        s->range = ADD(s->range, 1);
        for (int k = 0; k < 12; k++) s->recent[k] = s->recent[k + 1];
        s->recent[12] = (Sample){in[i].i, in[i].q};
        Sample sum = {0};
        for (int k = 0; k < 13; k++) sum.i += CODE[k] * s->recent[k].i, sum.q += CODE[k] * s->recent[k].q;
        uint64_t newest = (int64_t)sum.i * sum.i + (int64_t)sum.q * sum.q;

        s->trailing -= s->power[s->next];
        s->power[s->next] = newest;
        s->next = (s->next + 1) % CELLS;
        s->leading += newest - back(s, TRAINING);
        s->trailing += back(s, CELLS - TRAINING);

        uint64_t cell = back(s, TRAINING + GUARD);
        if (s->range > BLANKING && cell * TRAINING > MUL(s->threshold, MAX(s->leading, s->trailing)))
            target(s, s->range - (TRAINING + GUARD + 13), cell);
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Pings of 800 samples over a rolling bottom, with ringing, noise, a few fish, and now and then an echo lost in bubbles. */
static void generate(Input *in, size_t n)
{
    struct { size_t at; double size, phase; } echoes[4];
    for (size_t i = 0; i < n; i++) {
        size_t t = i % 800, ping = i / 800;
        if (t == 0) {
            size_t bottom = 420 + 220 * sin(ping * 0.004) + 25 * sin(ping * 0.05) + normal();
            for (int e = 0; e < 4; e++) {
                echoes[e].at = e ? 50 + below(bottom - 80) : bottom;
                echoes[e].size = e ? (chance(0.25) ? lognormal(250, 0.4) : 0) : chance(0.03) ? 0 : lognormal(6e5 / bottom, 0.2);
                echoes[e].phase = 6.2832 * uniform();
            }
        }
        double re = 80 * normal() + 12000 * exp(t / -6.0), im = 80 * normal();
        for (int e = 0; e < 4; e++)
            if (t >= echoes[e].at && t < echoes[e].at + 13) {
                double size = echoes[e].size * CODE[t - echoes[e].at];
                re += size * cos(echoes[e].phase), im += size * sin(echoes[e].phase);
            }
        in[i] = (Input){re, im, t == 0};
    }
}
#endif
