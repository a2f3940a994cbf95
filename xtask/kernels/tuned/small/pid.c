/* A PID controller in fixed point, whose integral stands still while the drive is at its limit. */
#include "peer.h"

enum { LIMIT = 10000, FRACTION_BITS = 8 };
typedef struct { int16_t target, measured; } Input;
typedef struct { int16_t drive; bool saturated; } Output;
typedef struct { int32_t kp, ki, kd, integral, last_error; } State;
static const State initial = {.kp = 640, .ki = 12, .kd = 900};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    int32_t kp = s->kp, ki = s->ki, kd = s->kd, integral = s->integral, last_error = s->last_error;
    size_t i;
    for (i = 0; i < n; i++) {
        int32_t error = in[i].target - in[i].measured, sum = ADD(integral, error);
        int32_t p = MUL(kp, error), integrated = MUL(ki, sum), d = MUL(kd, error - last_error);
        int32_t both = ADD(p, integrated), wanted = ADD(both, d) >> FRACTION_BITS;
        int32_t drive = MAX(-LIMIT, MIN(wanted, LIMIT));
        if (drive == wanted) integral = sum;
        last_error = error;
        out[i] = (Output){drive, drive != wanted};
    }
    s->integral = integral, s->last_error = last_error;
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* The target jumps about every 500 samples, and the noisy measurement closes in on it. */
static void generate(Input *in, size_t n)
{
    double target = 0, actual = 0;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.002)) target = 16000 * uniform() - 8000;
        actual += 0.03 * (target - actual);
        in[i] = (Input){target, actual + 20 * normal()};
    }
}
#endif
