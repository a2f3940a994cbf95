/* Diagnoses a bearing from twelve bands of its vibration: the nearest of eight known patterns, weighted by each band's usual scatter. */
#include <float.h>

#include "peer.h"

enum { BANDS = 12, CONDITIONS = 8, HEALTHY = 0 };
static const float PATTERNS[CONDITIONS][BANDS] = {
    {0}, {1, 12, 2, 1}, {0, 5, 11, 6, 1}, {6, 6, 7, 7, 6, 5, 3, 1}, {0, 0, 0, 2, 10, 2, 7, 2, 4, 5, 4, 2},
    {0, 2, 1, 0, 2, 10, 3, 7, 4, 5, 5, 3}, {9, 1, 0, 0, 1, 1, 1, 1, 2, 3, 2, 1}, {0, 0, 0, 0, 0, 0, 1, 2, 5, 8, 10, 11},
};
static const float WEIGHTS[BANDS] = {0.4, 1, 1, 0.9, 0.8, 0.8, 0.7, 0.7, 0.5, 0.5, 0.4, 0.3}, SPEED_SLOPE[BANDS] = {4, 12, 9, 8, 6, 6, 5, 5, 4, 4, 3, 3};
typedef struct { float decibels[BANDS], rpm; } Input;
typedef struct { uint8_t condition, nearest; float distance; bool is_unknown; } Output;
typedef struct { float strangest, baseline[BANDS], belief[CONDITIONS]; uint8_t condition; } State;
static const State initial = {90, {[0 ... BANDS - 1] = 60}};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        if (in[i].rpm < 600) continue;
        float excess[BANDS], faster = in[i].rpm / 1500 - 1, least = FLT_MAX;
        for (int b = 0; b < BANDS; b++) excess[b] = in[i].decibels[b] - SPEED_SLOPE[b] * faster - s->baseline[b];
        uint8_t nearest = HEALTHY;
        for (int known = 0; known < CONDITIONS; known++) {
            float distance = 0;
            for (int b = 0; b < BANDS; b++) {
                float gap = excess[b] - PATTERNS[known][b];
                distance += WEIGHTS[b] * gap * gap;
            }
            if (distance < least) least = distance, nearest = known;
        }
        bool is_unknown = least > s->strangest;
        if (!is_unknown) {
            for (int known = 0; known < CONDITIONS; known++) s->belief[known] = MAX(s->belief[known] - 0.02f, 0);
            s->belief[nearest] = MIN(s->belief[nearest] + 0.07f, 1);
            if (s->belief[nearest] > s->belief[s->condition] + 0.3f) s->condition = nearest;
        }
        if (s->condition == HEALTHY && least < 25)
            for (int b = 0; b < BANDS; b++) s->baseline[b] += 0.0002f * excess[b];
        out[written++] = (Output){s->condition, nearest, least, is_unknown};
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A machine that changes speed and sometimes stops. Defects grow until they are repaired, and knocks spoil single spectra. */
static void generate(Input *in, size_t n)
{
    double rpm = 1500, wanted = 1500, severity = 0;
    int defect = HEALTHY;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.001)) wanted = chance(0.06) ? 0 : 1000 + below(1000);
        rpm += 0.05 * (wanted - rpm);
        if (defect && (severity += 0.0003) > 1.3) defect = HEALTHY, severity = 0;
        else if (!defect && chance(0.00007)) defect = 1 + below(CONDITIONS - 1);
        double knock = chance(0.003) ? 8 : 0;
        for (int b = 0; b < BANDS; b++)
            in[i].decibels[b] = 60.5 + SPEED_SLOPE[b] * (rpm / 1500 - 1) + severity * PATTERNS[defect][b] + knock + normal() / sqrt(WEIGHTS[b]);
        in[i].rpm = rpm + 3 * normal();
    }
}
#endif
