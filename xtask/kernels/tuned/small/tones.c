/* Measures the power of the eight telephone dialling tones in each block of 205 samples, by Goertzel's method. */
#include "peer.h"

enum { TONES = 8, BLOCK = 205 };
static const float coefficients[TONES] = {1.7077, 1.6453, 1.5687, 1.4782, 1.1641, 0.9964, 0.7986, 0.5685};

typedef struct { int16_t sample; } Input;
typedef struct { uint32_t tone; float power; } Output;
typedef struct { float last[TONES], before[TONES]; uint32_t filled; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        float x = in[i].sample / 32768.0f;
        for (int k = 0; k < TONES; k++) {
            float next = x + coefficients[k] * s->last[k] - s->before[k];
            s->before[k] = s->last[k];
            s->last[k] = next;
        }
        if (++s->filled < BLOCK) continue;

        Output loudest = {0, 0};
        for (uint32_t k = 0; k < TONES; k++) {
            float last = s->last[k], before = s->before[k];
            float power = last * last + before * before - coefficients[k] * last * before;
            if (power > loudest.power) loudest = (Output){k, power};
        }
        *s = initial;
        out[written++] = loudest;
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A tone that changes about ten times a second at 8 kHz, in noise. */
static void generate(Input *in, size_t n)
{
    double pace = 0.55;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.00125)) pace = acos(coefficients[below(TONES)] / 2);
        in[i].sample = 9000 * sin(pace * i) + 800 * normal();
    }
}
#endif
