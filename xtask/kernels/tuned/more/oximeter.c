/* A pulse oximeter at 100 Hz: it filters red and infrared light, finds beats, and gives saturation and rate for each. */
#include "peer.h"

enum { BEATS = 4 };
typedef struct { uint32_t red, infrared; } Input;
typedef struct { uint64_t step; float saturation, rate, perfusion; bool is_low; } Output;
typedef struct { float steady, first, second, high, low; } Channel;
typedef struct { float low_saturation, saturation; Channel red, infrared; uint32_t periods[BEATS], age, next; float envelope; bool is_armed; uint64_t step; } State;
static const State initial = {90, 97, {100000}, {100000}, {80, 80, 80, 80}};

static inline float clamp(float x, float low, float high) { return MIN(MAX(x, low), high); }

static inline float filter(Channel *c, uint32_t counts)
{
    c->steady += 0.01f * (counts - c->steady);
    float x = counts - c->steady, wave = 0.020083f * x + c->first;
    c->first = 0.040167f * x + 1.561018f * wave + c->second;
    c->second = 0.020083f * x - 0.641352f * wave;
    c->high = MAX(c->high, wave), c->low = MIN(c->low, wave);
    return wave;
}

static inline float take(Channel *c)
{
    float share = (c->high - c->low) / c->steady;
    c->high = c->low = 0;
    return share;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++, s->step++) {
        filter(&s->red, in[i].red);
        float wave = filter(&s->infrared, in[i].infrared);
        s->envelope = MAX(fabsf(wave), s->envelope * 0.995f);
        s->age += s->age < UINT32_MAX;
        if (wave < -0.3f * s->envelope) s->is_armed = true;
        if (!s->is_armed || wave <= 0.3f * s->envelope || s->age < 25) continue;
        float red = take(&s->red), perfusion = take(&s->infrared);
        if (s->age <= 200 && perfusion > 0.001f && perfusion < 0.1f) {
            s->periods[s->next] = s->age;
            s->next = (s->next + 1) % BEATS;
            uint32_t total = 0;
            for (int k = 0; k < BEATS; k++) total += s->periods[k];
            s->saturation += 0.3f * (clamp(110 - 25 * (red / perfusion), 50, 100) - s->saturation);
            out[written++] = (Output){s->step, s->saturation, 6000.0f * BEATS / total, 100 * perfusion, s->saturation < s->low_saturation};
        }
        s->is_armed = false, s->age = 0;
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A pulse with its notch at a wandering rate, breathing, dips in saturation, and bursts of motion. */
static void generate(Input *in, size_t n)
{
    double phase = 0, rate = 72, saturation = 97, motion = 0;
    int dip = 0, moving = 0;
    for (size_t i = 0; i < n; i++) {
        rate += 0.001 * (75 - rate) + 0.3 * normal();
        phase += 2 * M_PI * rate / 6000;
        dip = dip ? dip - 1 : chance(0.00005) ? 3000 : 0;
        moving = moving ? moving - 1 : chance(0.0002) ? 300 : 0;
        saturation += 0.001 * ((dip ? 84 : 97) - saturation);
        motion = 0.95 * motion + (moving ? 0.004 * normal() : 0);
        double wave = 0.01 * (sin(phase) + 0.35 * sin(2 * phase + 0.8)), common = 1 + 0.003 * sin(i * 0.016) + motion;
        in[i] = (Input){90000 * (common + wave * (110 - saturation) / 25) + 30 * normal(), 110000 * (common + wave) + 30 * normal()};
    }
}
#endif
