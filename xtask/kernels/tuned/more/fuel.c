/* An engine's fuelling for each intake stroke: air from a map, a film on the wall, a lambda loop, overrun cut-off and a rev limit. */
#include "peer.h"

enum { OPEN, CLOSED, POWER, CUT };
static const float SPEEDS[8] = {600, 1200, 1800, 2500, 3300, 4200, 5200, 6500}, PRESSURES[6] = {20, 35, 50, 65, 80, 100};
static const float FILLING[8][6] = {
    {0.45, 0.52, 0.58, 0.62, 0.65, 0.67}, {0.50, 0.58, 0.64, 0.69, 0.72, 0.75}, {0.54, 0.63, 0.70, 0.75, 0.79, 0.82}, {0.57, 0.67, 0.75, 0.81, 0.85, 0.88},
    {0.59, 0.70, 0.79, 0.85, 0.90, 0.93}, {0.60, 0.72, 0.81, 0.88, 0.93, 0.96}, {0.58, 0.70, 0.79, 0.86, 0.90, 0.93}, {0.53, 0.64, 0.73, 0.79, 0.83, 0.86},
};
static const float COOLANT[5] = {-20, 0, 20, 50, 80}, WARM_UP[5] = {1.6, 1.35, 1.18, 1.06, 1};
typedef struct { float rpm, kpa, air_c, coolant_c, throttle, lambda_volts, battery; } Input;
typedef struct { uint16_t micros; uint8_t mode; float trim; } Output;
typedef struct { float rev_limit, mg_per_ms, film, trim, learnt; bool is_limited, is_fast, was_rich; } State;
static const State initial = {6200, 3.2f};

static inline float clamp(float x, float low, float high) { return MIN(MAX(x, low), high); }

static inline int segment(float x, const float *xs, int n)
{
    int i = 0;
    while (i < n - 2 && xs[i + 1] <= x) i++;
    return i;
}

static inline float between(float x, const float *xs, const float *ys)
{
    return x <= xs[0] ? ys[0] : x >= xs[1] ? ys[1] : ys[0] + (ys[1] - ys[0]) * (x - xs[0]) / (xs[1] - xs[0]);
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        s->is_limited = x->rpm > s->rev_limit || (s->is_limited && !(x->rpm < s->rev_limit - 200));
        s->is_fast = x->rpm > 1600 || (s->is_fast && !(x->rpm < 1200));
        uint8_t mode = s->is_limited || (s->is_fast && x->throttle < 0.02f) ? CUT : x->throttle > 0.8f ? POWER : x->coolant_c > 40 ? CLOSED : OPEN;
        if (mode == CUT) {
            s->film *= 0.9f;
            out[i] = (Output){0, mode, s->trim};
            continue;
        }
        if (mode == CLOSED) {
            bool is_rich = x->lambda_volts > 0.45f;
            float change = is_rich != s->was_rich ? 0.01f : 0.0008f;
            s->trim = clamp(is_rich ? s->trim - change : s->trim + change, -0.2f, 0.2f);
            s->learnt = clamp(s->learnt + 0.0005f * s->trim, -0.15f, 0.15f);
            s->was_rich = is_rich;
        } else {
            s->trim = 0;
        }
        int row = segment(x->rpm, SPEEDS, 8), column = segment(x->kpa, PRESSURES, 6), warmth = segment(x->coolant_c, COOLANT, 5);
        float rows[2] = {between(x->kpa, PRESSURES + column, FILLING[row] + column), between(x->kpa, PRESSURES + column, FILLING[row + 1] + column)};
        float air = between(x->rpm, SPEEDS + row, rows) * 1742 * x->kpa / (x->air_c + 273);
        float wanted = air / (mode == POWER ? 12.5f : 14.7f) * between(x->coolant_c, COOLANT + warmth, WARM_UP + warmth) * (1 + s->trim + s->learnt);
        float injected = MAX((wanted - 0.1f * s->film) / 0.75f, 0);
        s->film += 0.25f * injected - 0.1f * s->film;
        float micros = 1000 * (injected / s->mg_per_ms + 0.9f + 0.12f * (14 - x->battery));
        REQUIRE(!isnan(micros));
        out[i] = (Output){clamp(micros, 0, UINT16_MAX), mode, s->trim};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A drive from cold with idling, cruising, overruns and full throttle. The oxygen sensor answers the trim twelve strokes late. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o;
    double pedal = 0, throttle = 0, rpm = 800, coolant = 5, volts = 0.45, mixture[12] = {0};
    for (size_t i = 0; i < n; i++) {
        if (chance(0.002)) pedal = chance(0.25) ? 0 : chance(0.1) ? 1 : 0.1 + 0.4 * uniform();
        throttle += 0.1 * (pedal - throttle), rpm += 0.004 * (800 + 5800 * throttle - rpm), coolant += 0.00005 * (90 - coolant);
        volts += 0.3 * ((mixture[i % 12] > 0 ? 0.85 : 0.1) - volts);
        in[i] = (Input){rpm + 8 * normal(), 25 + 72 * sqrt(throttle) + 0.5 * normal(), 30 + 0.2 * normal(), coolant + 0.1 * normal(), throttle,
                        volts + 0.02 * normal(), 13.9 + 0.1 * normal()};
        process(&s, &in[i], 1, &o);
        mixture[i % 12] = o.mode == CUT ? -1 : s.trim + s.learnt - 0.04 + 0.004 * normal();
    }
}
#endif
