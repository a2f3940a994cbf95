/* A drone's vertical channel at 200 Hz: a Kalman filter of height, climb and two biases, from an accelerometer, a barometer and a lidar. */
#include "peer.h"

enum { N = 4 };
#define DT 0.005f
static const float MODEL[N][N] = {{1, DT, 0, 0}, {0, 1, -DT, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}, DRIFT[N] = {1e-7f, 2e-5f, 1e-8f, 1e-6f};
typedef struct { float acceleration, barometer, range, tilt_cosine; bool has_barometer, has_range; } Input;
typedef struct { float height, climb, deviation; uint32_t rejected; bool has_landed; } Output;
typedef struct { float gate, p[N][N], x[N]; uint32_t rejected, still; } State;
static const State initial = {16, {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}};

static inline float dot(const float *a, const float *b)
{
    float sum = a[0] * b[0];
    for (int k = 1; k < N; k++) sum += a[k] * b[k];
    return sum;
}

static inline void predict(State *s, float acceleration)
{
    float moved[N][N];
    s->x[0] += DT * s->x[1];
    s->x[1] += DT * (acceleration - s->x[2]);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            moved[i][j] = MODEL[i][0] * s->p[0][j];
            for (int k = 1; k < N; k++) moved[i][j] += MODEL[i][k] * s->p[k][j];
        }
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) s->p[i][j] = dot(moved[i], MODEL[j]);
    for (int i = 0; i < N; i++) s->p[i][i] += DRIFT[i];
}

static inline bool correct(State *s, const float *row, float measured, float variance)
{
    float spread[N];
    for (int i = 0; i < N; i++) spread[i] = dot(s->p[i], row);
    float total = dot(row, spread) + variance, surprise = measured - dot(row, s->x);
    if (surprise * surprise > s->gate * total) return false;
    for (int i = 0; i < N; i++) {
        float gain = spread[i] / total;
        s->x[i] += gain * surprise;
        for (int j = 0; j < N; j++) s->p[i][j] -= gain * spread[j];
    }
    return true;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        predict(s, x->acceleration);
        if (x->has_barometer && !correct(s, (const float[]){1, 0, 0, 1}, x->barometer, s->x[0] < 1 ? 4 : 0.25f)) s->rejected = ADD(s->rejected, 1);
        if (x->has_range && x->tilt_cosine > 0.8f && !correct(s, (const float[]){1, 0, 0, 0}, x->range * x->tilt_cosine, 0.01f + 0.001f * x->range))
            s->rejected = ADD(s->rejected, 1);
        s->still = s->x[0] < 0.3f && fabsf(s->x[1]) < 0.2f ? s->still + (s->still < UINT32_MAX) : 0;
        out[i] = (Output){s->x[0], s->x[1], sqrtf(fabsf(s->p[0][0])), s->rejected, s->still > 200};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Flights between heights and landings. The barometer comes at 50 Hz and drifts; the lidar at 20 Hz, below 30 m, with false echoes. */
static void generate(Input *in, size_t n)
{
    double height = 0, climb = 0, target = 0, drift = 0, tilt = 0;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.0003)) target = chance(0.25) ? 0 : 50 * uniform();
        double push = 2 * (fmin(fmax(0.5 * (target - height), -2), 3) - climb);
        height += 0.005 * climb, climb += 0.005 * push, drift += 0.0008 * normal(), tilt += -0.002 * tilt + 0.015 * normal();
        in[i] = (Input){push + 0.08 + 0.5 * normal(), height + drift + 0.4 * normal(), (chance(0.01) ? uniform() : 1) * height / cos(tilt) + 0.05 * normal(),
                        cos(tilt), i % 4 == 0, i % 10 == 3 && height < 30};
    }
}
#endif
