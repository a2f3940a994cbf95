/* A wrist's step counter at 50 Hz: a band-pass filter, an adaptive threshold, a check of the rhythm, and falls. */
#include "peer.h"

enum { RHYTHM = 4 };
enum { STILL, WALKING, RUNNING, FALLEN };
typedef struct { int16_t x, y, z; } Input;
typedef struct { uint32_t steps, cadence; uint8_t activity; } Output;
typedef struct { float least_peak, height, last, z1, z2; uint32_t weightless_age, gaps[RHYTHM], next, count, since, steps; bool is_rising; } State;
static const State initial = {.least_peak = 0.08f, .height = 0.2f, .weightless_age = UINT32_MAX};
static const float B0 = 0.1367f, B1 = 0, B2 = -0.1367f, A1 = -1.6837f, A2 = 0.7265f;

static inline bool finds_peak(State *s, float x)
{
    float value = B0 * x + s->z1;
    s->z1 = B1 * x - A1 * value + s->z2;
    s->z2 = B2 * x - A2 * value;
    bool is_peak = s->is_rising && value < s->last && s->last > MAX(0.5f * s->height, s->least_peak);
    s->height = is_peak ? 0.75f * s->height + 0.25f * s->last : 0.998f * s->height;
    s->is_rising = value > s->last, s->last = value;
    return is_peak;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        float x = in[i].x / 4096.0f, y = in[i].y / 4096.0f, z = in[i].z / 4096.0f, force = sqrtf(x * x + y * y + z * z);
        bool is_peak = finds_peak(s, force - 1);
        s->since += s->since < UINT32_MAX;
        s->weightless_age = force < 0.25f ? 0 : s->weightless_age + (s->weightless_age < UINT32_MAX);
        if (s->weightless_age < 25 && force > 3) {
            out[written++] = (Output){s->steps, 0, FALLEN};
        } else if (s->since == 100) {
            s->count = 0;
            out[written++] = (Output){s->steps, 0, STILL};
        } else if (is_peak && s->since >= 12) {
            if (s->since < 100) s->gaps[s->next++ % RHYTHM] = s->since, s->count = MIN(s->count + 1, RHYTHM);
            s->since = 0;
            if (s->count < RHYTHM) continue;
            uint32_t total = 0, shortest = UINT32_MAX, longest = 0;
            for (int k = 0; k < RHYTHM; k++) total += s->gaps[k], shortest = MIN(shortest, s->gaps[k]), longest = MAX(longest, s->gaps[k]);
            if (2 * longest > 3 * shortest) continue;
            s->steps = ADD(s->steps, 1);
            uint32_t cadence = 3000 * RHYTHM / total;
            out[written++] = (Output){s->steps, cadence, cadence > 140 ? RUNNING : WALKING};
        }
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Spells of sitting, walking and running, each of some seconds, and a rare fall. */
static void generate(Input *in, size_t n)
{
    double phase = 0, hertz = 0, swing = 0;
    int left = 0, falling = 0;
    for (size_t i = 0; i < n; i++) {
        if (!left--) {
            double kind = uniform();
            left = 300 + below(1500), hertz = kind < 0.85 ? 1.6 + 0.4 * uniform() : 2.7, swing = kind < 0.4 ? 0 : kind < 0.85 ? 0.3 : 0.65;
        }
        falling = falling ? falling - 1 : chance(0.00005) ? 18 : 0;
        phase += 6.283185307179586 * hertz / 50 * (1 + 0.05 * normal());
        double g = 4096 * (falling > 2 ? 0.1 : falling ? 4.5 : 1 + swing * (sin(phase) + 0.2 * sin(2 * phase)));
        in[i] = (Input){0.36 * g + 50 * normal(), 0.48 * g + 50 * normal(), 0.8 * g + 50 * normal()};
    }
}
#endif
