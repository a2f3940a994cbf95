/* Corrects an accelerometer's counts for bias and misalignment, and gives the acceleration with its magnitude. */
#include "peer.h"

static const float bias[3] = {12.5, -31, 54.25};
static const float matrix[3][3] = {
    {5.99e-4, 2.1e-6, -4.4e-6},
    {-1.7e-6, 6.02e-4, 3.2e-6},
    {5.1e-6, -2.8e-6, 5.95e-4},
};

typedef struct { int16_t x, y, z; } Input;
typedef struct { float x, y, z, magnitude; } Output;
typedef struct { char unused; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    (void)s;
    for (size_t k = 0; k < n; k++) {
        float raw[3] = {in[k].x, in[k].y, in[k].z}, a[3] = {0};
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++) a[i] += matrix[i][j] * (raw[j] - bias[j]);
        out[k] = (Output){a[0], a[1], a[2], sqrtf(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])};
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Gravity along z, with vibration on every axis. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        in[i].x = 900 * normal();
        in[i].y = 900 * normal();
        in[i].z = 16384 + 900 * normal();
    }
}
#endif
