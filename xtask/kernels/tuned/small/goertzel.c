/* A bank of 16 Goertzel filters, which names the loudest tone of each block. */
#include "peer.h"

enum { TONES = 16, BLOCK = 256 };
static const float coeff[TONES] = {
    1.984959f, 1.961571f, 1.927552f, 1.883088f, 1.828420f, 1.763843f, 1.689707f, 1.606415f,
    1.514418f, 1.414214f, 1.306346f, 1.191399f, 1.069995f, 0.942793f, 0.810483f, 0.673780f,
};

typedef struct { float value; } Input;
typedef struct { uint32_t tone; float power; } Output;
typedef struct { float s1[TONES], s2[TONES]; uint32_t count; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        for (int k = 0; k < TONES; k++) {
            float next = in[i].value + coeff[k] * s->s1[k] - s->s2[k];
            s->s2[k] = s->s1[k];
            s->s1[k] = next;
        }
        if (++s->count < BLOCK) continue;
        Output loudest = {0, 0};
        for (uint32_t k = 0; k < TONES; k++) {
            float power = s->s1[k] * s->s1[k] + s->s2[k] * s->s2[k] - coeff[k] * s->s1[k] * s->s2[k];
            if (power > loudest.power) loudest = (Output){k, power};
        }
        *s = initial;
        out[written++] = loudest;
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) in[i].value = sin(i * (0.2 + i / 4096 % 8 * 0.1)) + 0.1 * normal();
}
#endif
