/* A 32-tap LMS filter that learns to cancel an echo. */
#include "peer.h"

enum { TAPS = 32 };
typedef struct { float far, near; } Input;
typedef struct { float error; } Output;
typedef struct { float weight[TAPS], line[TAPS]; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    for (size_t i = 0; i < n; i++) {
        for (int k = TAPS - 1; k > 0; k--) s->line[k] = s->line[k - 1];
        s->line[0] = in[i].far;
        float echo = 0;
        for (int k = 0; k < TAPS; k++) echo += s->weight[k] * s->line[k];
        float error = in[i].near - echo;
        for (int k = 0; k < TAPS; k++) s->weight[k] += 0.004f * error * s->line[k];
        out[i].error = error;
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        in[i].far = normal();
        in[i].near = 0.01 * normal() + (i < 20 ? 0 : 0.5 * in[i - 3].far - 0.2 * in[i - 20].far);
    }
}
#endif
