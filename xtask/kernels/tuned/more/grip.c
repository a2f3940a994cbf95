/* A prosthetic hand's controller: features of eight muscle signals, a linear discriminant for six grips, and a vote over time. */
#include <stdlib.h>

#include "peer.h"

enum { CHANNELS = 8, FEATURES = 2 * CHANNELS, VOTES = 8, GRIPS = 6 };
static const int16_t WEIGHTS[GRIPS][FEATURES] = {
    {2, 1, 2, 1, 2, 2, 1, 2, 1, 2, 1, 1, 2, 1, 2, 1},         {41, 37, 29, 8, 3, 5, 12, 33, 30, 27, 20, 6, 2, 4, 9, 24},
    {9, 35, 44, 27, 6, 2, 4, 7, 7, 26, 31, 19, 5, 1, 3, 5},   {4, 7, 25, 42, 36, 9, 3, 2, 3, 5, 18, 30, 26, 7, 2, 1},
    {3, 2, 6, 14, 39, 45, 31, 8, 2, 1, 4, 10, 28, 33, 22, 6}, {28, 6, 3, 4, 8, 24, 43, 38, 20, 4, 2, 3, 6, 17, 31, 27},
};
static const int32_t BIASES[GRIPS] = {0, -26000, -20000, -19000, -23000, -22000};
typedef struct { int16_t samples[CHANNELS]; } Input;
typedef struct { uint8_t grip, guess; uint16_t effort; } Output;
typedef struct { int32_t margin; uint8_t tally[GRIPS], ballots[VOTES], held; uint32_t step; int16_t previous[CHANNELS]; int32_t features[FEATURES]; } State;
static const State initial = {2000, {VOTES}};

/* The features are bounded by the samples' 16 bits, so no sum can overflow. */
static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    for (size_t i = 0; i < n; i++, s->step++) {
        int32_t effort = 0, best = INT32_MIN, second = INT32_MIN;
        for (int c = 0; c < CHANNELS; c++) { /* the mean size and the mean change of each signal, in 32nds */
            int32_t x = in[i].samples[c];
            s->features[c] += abs(x) - (s->features[c] >> 5);
            s->features[CHANNELS + c] += abs(x - s->previous[c]) - (s->features[CHANNELS + c] >> 5);
            s->previous[c] = x;
            effort += s->features[c] >> 5;
        }
        uint8_t guess = 0;
        for (int grip = 0; grip < GRIPS; grip++) {
            int32_t score = BIASES[grip];
            for (int f = 0; f < FEATURES; f++) score += WEIGHTS[grip][f] * (s->features[f] >> 5);
            if (score > best) second = best, best = score, guess = grip;
            else if (score > second) second = score;
        }
        uint8_t ballot = best - second >= s->margin ? guess : s->held, *slot = &s->ballots[s->step % VOTES];
        s->tally[*slot]--;
        *slot = ballot;
        if (++s->tally[ballot] >= 6) s->held = ballot;
        out[i] = (Output){s->held, guess, effort / CHANNELS};
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Noise whose strength on each channel follows the grip that is meant, at 1 kHz, with rests between grips. */
static void generate(Input *in, size_t n)
{
    double strength[CHANNELS] = {0}, force = 1;
    int grip = 0;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.0007)) grip = grip ? 0 : 1 + below(GRIPS - 1), force = lognormal(10, 0.3);
        for (int c = 0; c < CHANNELS; c++) {
            strength[c] += 0.01 * (15 + force * WEIGHTS[grip][c] - strength[c]);
            in[i].samples[c] = strength[c] * normal();
        }
    }
}
#endif
