/* A hearing aid at 16 kHz: four bands, each with an envelope, a noise floor and compression, and then a limiter. */
#include "peer.h"

enum { BANDS = 4, BLOCK = 16 };
typedef struct { float b0, b1, b2, a1, a2; } Section;
static const Section SPLITS[BANDS - 1] = {
    {0.00844269, 0.01688539, 0.00844269, -1.72377617, 0.75754694},
    {0.06049851, 0.12099702, 0.06049851, -1.19391337, 0.4359074},
    {0.2376644, 0.4753288, 0.2376644, -0.23039625, 0.18105385},
};
typedef struct { int16_t sample; } Input;
typedef struct { int16_t sample; } Output;
typedef struct { float z1, z2; } Biquad;
typedef struct { float envelope, noise, gain, ramp; } Band;
typedef struct { float fitting[BANDS], knee, ceiling; Band bands[BANDS]; Biquad splits[BANDS - 1]; float last_in, last_out, peak; uint32_t phase; } State;
static const State initial = {{2, 5, 12, 18}, 0.004f, 0.7f, {{0, 0.001f, 1}, {0, 0.001f, 1}, {0, 0.001f, 1}, {0, 0.001f, 1}}};

static inline float min(float a, float b) { return MIN(a, b); }
static inline float max(float a, float b) { return MAX(a, b); }

static inline float biquad(Biquad *f, float x, const Section *c)
{
    float y = c->b0 * x + f->z1;
    f->z1 = c->b1 * x - c->a1 * y + f->z2;
    f->z2 = c->b2 * x - c->a2 * y;
    return y;
}

static inline float amplify(Band *b, float x)
{
    float size = fabsf(x);
    b->envelope += (size - b->envelope) * (size > b->envelope ? 0.0125f : 0.00125f);
    b->gain += b->ramp;
    return b->gain * x;
}

static inline void adapt(Band *b, float quiet_gain, float knee)
{
    b->noise = max(min(b->noise * 1.0005f, b->envelope), 0.00001f);
    float target = b->envelope > knee ? quiet_gain * sqrtf(knee / b->envelope) : quiet_gain;
    if (b->envelope < 3 * b->noise) target *= max(b->envelope / (3 * b->noise), 0.35f);
    b->ramp = (target - b->gain) / BLOCK;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        float x = in[i].sample / 32768.0f;
        s->last_out = x - s->last_in + 0.97f * s->last_out;
        s->last_in = x;

        float rest = s->last_out, sum = 0;
        for (int b = 0; b < BANDS - 1; b++) {
            float low = biquad(&s->splits[b], rest, &SPLITS[b]);
            sum += amplify(&s->bands[b], low);
            rest -= low;
        }
        sum += amplify(&s->bands[BANDS - 1], rest);

        if (++s->phase == BLOCK) {
            s->phase = 0;
            for (int b = 0; b < BANDS; b++) adapt(&s->bands[b], s->fitting[b], s->knee);
        }

        s->peak = max(fabsf(sum), s->peak * 0.998f);
        if (s->peak > s->ceiling) sum *= s->ceiling / s->peak;
        float scaled = sum * 32767;
        REQUIRE(!isnan(scaled));
        out[i].sample = min(max(scaled, -32768), 32767);
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Vowels, hisses and pauses over the noise of a room, with a clatter every few seconds. */
static void generate(Input *in, size_t n)
{
    double loudness = 0, pitch = 0, phase = 0, formant[2] = {0}, y[2][2] = {{0}}, room = 0, clatter = 0;
    int left = 0, length = 1, voiced = 0;
    for (size_t i = 0; i < n; i++, left--) {
        if (!left) {
            left = length = 1200 + below(3000), voiced = chance(0.75), loudness = chance(0.25) ? 0 : lognormal(600, 0.6);
            pitch = 100 + 120 * uniform(), formant[0] = 300 + 500 * uniform(), formant[1] = 900 + 1500 * uniform();
        }
        double pulse = 0, voice = 0;
        if ((phase += pitch / 16000) >= 1) phase -= 1, pulse = 1;
        for (int k = 0; k < 2; k++) {
            double next = pulse + 1.94 * cos(6.2832 * formant[k] / 16000) * y[k][0] - 0.9409 * y[k][1];
            y[k][1] = y[k][0], y[k][0] = next, voice += next;
        }
        room = 0.9 * room + 12 * normal();
        clatter = chance(0.00002) ? 9000 : clatter * 0.995;
        double x = loudness * sin(3.1416 * left / length) * (voiced ? voice : 0.4 * normal()) + room + clatter * normal();
        in[i].sample = fmax(fmin(x, 32767), -32768);
    }
}
#endif
