/* Integrates a gyroscope's rates into an orientation, as a unit quaternion, and gives the cosine of the tilt. */
#include "peer.h"

typedef struct { double x, y, z; } Input;
typedef struct { double cosine; } Output;
typedef struct { double dt, q[4]; } State;
static const State initial = {.dt = 0.002, .q = {1}};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    double half = s->dt / 2, q[4];
    memcpy(q, s->q, sizeof q);
    for (size_t k = 0; k < n; k++) {
        double x = in[k].x * half, y = in[k].y * half, z = in[k].z * half;
        double omega[4][4] = {{1, -x, -y, -z}, {x, 1, z, -y}, {y, -z, 1, x}, {z, y, -x, 1}}, next[4] = {0}, norm = 0;
        for (int i = 0; i < 4; i++) {
            for (int j = 0; j < 4; j++) next[i] += omega[i][j] * q[j];
            norm += next[i] * next[i];
        }
        double scale = 1.5 - 0.5 * norm;
        for (int i = 0; i < 4; i++) q[i] = next[i] * scale;
        out[k].cosine = 1 - 2 * (q[1] * q[1] + q[2] * q[2]);
    }
    memcpy(s->q, q, sizeof q);
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A slow sway and a steady turn, with sensor noise, in radians a second. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        in[i].x = 0.8 * sin(i * 0.004) + 0.02 * normal();
        in[i].y = 0.5 * cos(i * 0.003) + 0.02 * normal();
        in[i].z = 0.1 + 0.02 * normal();
    }
}
#endif
