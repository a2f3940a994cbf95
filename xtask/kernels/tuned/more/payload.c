/* A lorry's mass and the road's resistance, by recursive least squares at 25 Hz, from engine torque and acceleration. */
#include "peer.h"

enum { N = 3 };
static const float RATIOS[8] = {0, 42, 29, 19, 13, 9, 6.6, 5.2};
typedef struct { float torque, speed, acceleration; uint8_t gear; bool is_braking, is_shifting; } Input;
typedef struct { float tonnes, drag; bool is_trusted, is_overloaded; } Output;
typedef struct { float weights[N], p[N][N]; } LeastSquares;
typedef struct { float forgetting, legal_tonnes, misfit; LeastSquares fit; float force, acceleration; uint32_t steady, parked, heavy; } State;
static const State initial = {0.999f, 36, 4, {{20, 3, 1.5f}, {{100}, {0, 10}, {0, 0, 10}}}};

static inline float clamp(float x, float low, float high) { return MIN(MAX(x, low), high); }

/* It gives the error before the update. */
static inline float learn(LeastSquares *f, const float *inputs, float target, float forgetting)
{
    float spread[N] = {0}, total = forgetting, error = target;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) spread[i] += f->p[i][j] * inputs[j];
        total += inputs[i] * spread[i];
        error -= f->weights[i] * inputs[i];
    }
    /* Without excitation, forgetting would blow the covariance up. */
    float growth = f->p[0][0] + f->p[1][1] + f->p[2][2] < 200 ? 1 / forgetting : 1, weight = 1 / total;
    for (int i = 0; i < N; i++) {
        f->weights[i] += spread[i] * weight * clamp(error, -5, 5);
        for (int j = 0; j < N; j++) f->p[i][j] = (f->p[i][j] - spread[i] * spread[j] * weight) * growth;
    }
    return error;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        REQUIRE(x->gear < 8);
        s->force += 0.2f * (0.001f * x->torque * RATIOS[x->gear] - s->force);
        s->acceleration += 0.2f * (x->acceleration - s->acceleration);
        s->steady = x->is_braking || x->is_shifting || !x->gear ? 0 : s->steady + (s->steady < UINT32_MAX);
        s->parked = x->speed < 0.1f ? s->parked + (s->parked < UINT32_MAX) : 0;
        if (s->parked == 750) s->fit = initial.fit, s->misfit = 4; /* the load may change during a long stop */
        if (s->steady > 20 && x->speed > 3) {
            float error = learn(&s->fit, (float[]){s->acceleration, x->speed * x->speed * 0.001f, 1}, s->force, s->forgetting);
            s->misfit += 0.01f * (error * error - s->misfit);
        }
        bool is_trusted = s->misfit < 1 && s->fit.p[0][0] < 0.5f;
        s->heavy = is_trusted && s->fit.weights[0] > s->legal_tonnes ? s->heavy + (s->heavy < UINT32_MAX) : s->heavy - (s->heavy > 0);
        out[i] = (Output){s->fit.weights[0], s->fit.weights[1], is_trusted, s->heavy > 250};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Deliveries over hills, with changes of speed and gear, and a new load at each depot. The accelerometer feels the slope too. */
static void generate(Input *in, size_t n)
{
    double speed = 0, wanted = 20, tonnes = 30, slope = 0;
    int gear = 1, shifting = 0, depot = 0;
    for (size_t i = 0; i < n; i++) {
        if (depot && !--depot) tonnes = 14 + 28 * uniform();
        else if (!depot && chance(0.00005)) depot = 2000;
        if (chance(0.001)) wanted = 8 + 17 * uniform();
        slope += -0.001 * slope + 0.0006 * normal();
        int best = fmin(1 + speed / 3.4, 7);
        if (shifting) shifting--;
        else if (best != gear && fabs(speed / 3.4 + 0.5 - gear) > 0.7) gear = best, shifting = 20;
        double error = (depot ? -2 : wanted) - speed, torque = shifting ? 0 : fmin(fmax(900 * error, 0), 2400);
        bool brakes = error < -1.5;
        double felt = (0.001 * torque * RATIOS[gear] - 0.0035 * speed * speed - 0.06 * tonnes) / tonnes - brakes;
        speed = fmax(speed + 0.04 * (felt - 9.81 * slope), 0);
        in[i] = (Input){torque + 25 * normal(), speed, (speed ? felt : 9.81 * slope) + 0.04 * normal(), speed ? gear : 0, brakes, shifting};
    }
}
#endif
