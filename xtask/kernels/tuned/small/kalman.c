/* A Kalman filter that estimates position and velocity from noisy positions at uneven intervals. */
#include "peer.h"

typedef struct { double dt, position; } Input;
typedef struct { double position, velocity; } Output;
typedef struct { double process_noise, sensor_noise, x[2], p[2][2]; } State;
static const State initial = {.process_noise = 0.1, .sensor_noise = 4, .p = {{100, 0}, {0, 100}}};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    State f = *s;
    for (size_t k = 0; k < n; k++) {
        double dt = in[k].dt;
        f.x[0] += dt * f.x[1];
        for (int j = 0; j < 2; j++) f.p[0][j] += dt * f.p[1][j];
        for (int i = 0; i < 2; i++) f.p[i][0] += dt * f.p[i][1];
        f.p[1][1] += f.process_noise * dt;

        double error = in[k].position - f.x[0], spread = f.p[0][0] + f.sensor_noise, top[2] = {f.p[0][0], f.p[0][1]};
        for (int i = 0; i < 2; i++) {
            double gain = f.p[i][0] / spread;
            f.x[i] += gain * error;
            for (int j = 0; j < 2; j++) f.p[i][j] -= gain * top[j];
        }
        out[k] = (Output){f.x[0], f.x[1]};
    }
    *s = f;
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A wandering vehicle, seen about ten times a second to within two metres. */
static void generate(Input *in, size_t n)
{
    double position = 0, velocity = 10;
    for (size_t i = 0; i < n; i++) {
        in[i].dt = lognormal(0.1, 0.2);
        velocity += 0.1 * normal();
        position += velocity * in[i].dt;
        in[i].position = position + 2 * normal();
    }
}
#endif
