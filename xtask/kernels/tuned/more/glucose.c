/* A glucose sensor each minute: calibration, a median against spikes, a fitted trend, and alarms that look ahead. */
#include "peer.h"

enum { FITTED = 15, AHEAD = 20 };
enum { PLUNGING, FALLING, LEVEL, RISING, SOARING };
enum { NONE, HIGH, SOON_LOW, LOW, LOST, ALARMS };
typedef struct { float nanoamps, celsius, reference; bool is_valid; } Input;
typedef struct { float level, slope; uint8_t arrow, alarm; bool sounds; } Output;
typedef struct { float low, high, gain, raw[2], level, values[FITTED]; uint32_t snooze, missed, quiet[ALARMS]; } State;
static const State initial = {70, 220, 6, {17, 17}, 100, {[0 ... FITTED - 1] = 100}, 30};

static inline float clamp(float x, float low, float high) { return MIN(MAX(x, low), high); }
static inline float median(float a, float b, float c) { return MAX(MIN(a, b), MIN(MAX(a, b), c)); }

static inline uint8_t arrow(float slope)
{
    if (fabsf(slope) < 1) return LEVEL;
    return slope < 0 ? (slope < -2 ? PLUNGING : FALLING) : slope > 2 ? SOARING : RISING;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    for (size_t i = 0; i < n; i++) {
        const Input *x = &in[i];
        if (x->is_valid) {
            float current = x->nanoamps * (1 - 0.03f * (x->celsius - 34)), steady = median(s->raw[0], s->raw[1], current);
            s->raw[0] = s->raw[1], s->raw[1] = current;
            if (x->reference > 0 && steady > 1) s->gain += 0.4f * (clamp(x->reference / steady, 3, 12) - s->gain);
            s->level = clamp(s->gain * steady, 40, 400);
            s->missed = 0;
        } else {
            s->missed += s->missed < UINT32_MAX;
        }
        for (int k = 1; k < FITTED; k++) s->values[k - 1] = s->values[k];
        s->values[FITTED - 1] = s->level;
        float sum = 0;
        for (int k = 0; k < FITTED; k++) sum += (k - (FITTED - 1) / 2.0f) * s->values[k];
        float slope = sum / (FITTED * (FITTED * FITTED - 1) / 12.0f);
        uint8_t alarm = s->missed >= 10 ? LOST : s->level < s->low ? LOW : s->level + AHEAD * slope < s->low ? SOON_LOW : s->level > s->high ? HIGH : NONE;
        for (int k = 0; k < ALARMS; k++) s->quiet[k] -= s->quiet[k] > 0;
        bool sounds = alarm != NONE && !s->quiet[alarm];
        if (sounds) s->quiet[alarm] = s->snooze;
        out[i] = (Output){s->level, slope, arrow(slope), alarm, sounds};
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Meals and doses of insulin, a sensor with spikes and dropouts, and two finger pricks a day. */
static void generate(Input *in, size_t n)
{
    double level = 110, food = 0, insulin = 0;
    int lost = 0;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.003)) food += 80 + 100 * uniform(), insulin += 70 + 100 * uniform();
        level = fmax(level + 0.03 * food - 0.012 * insulin + 0.008 * (120 - level), 45);
        food *= 0.97, insulin *= 0.988;
        lost = lost ? lost - 1 : chance(0.002) ? exponential(8) : 0;
        in[i] = (Input){level / 6.4 * (chance(0.01) ? 0.6 : 1) + 0.2 * normal(), 34 + 0.3 * normal(), i % 720 == 100 ? level : 0, !lost};
    }
}
#endif
