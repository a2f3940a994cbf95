/* Watches ten readings of a compressor by principal components: Hotelling's statistic, the residual, and the reading to blame. */
#include "peer.h"

enum { READINGS = 10, COMPONENTS = 4 };
enum { NORMAL, EXTREME, BROKEN };
static const float MEAN[READINGS] = {2.1, 8.4, 35, 112, 64, 71, 2.8, 3.1, 148, 2950};
static const float SCALE[READINGS] = {8, 2.5, 0.4, 0.2, 0.33, 0.3, 3.5, 3.2, 0.09, 0.05};
static const float LOADINGS[COMPONENTS][READINGS] = {
    {0.316, 0.316, 0.316, 0.316, 0.316, 0.316, 0.316, 0.316, 0.316, 0.316},
    {0.442, 0.398, 0.316, 0.203, 0.070, -0.070, -0.203, -0.316, -0.398, -0.442},
    {0.425, 0.263, 0.001, -0.263, -0.425, -0.425, -0.263, 0.001, 0.263, 0.425},
    {0.398, 0.070, -0.316, -0.442, -0.203, 0.203, 0.442, 0.316, -0.070, -0.398},
};
static const float PRECISION[COMPONENTS] = {0.2, 0.45, 0.8, 1.4};
typedef struct { float readings[READINGS]; bool is_running; } Input;
typedef struct { float hotelling, residual; uint8_t finding, suspect; } Output;
typedef struct { float hotelling_limit, residual_limit; uint16_t extreme, broken; } State;
static const State initial = {18, 1.2f};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        if (!in[i].is_running) {
            s->extreme = s->broken = 0;
            continue;
        }
        float z[READINGS], scores[COMPONENTS] = {0}, hotelling = 0, residual = 0, worst = 0;
        uint8_t suspect = 0;
        for (int k = 0; k < READINGS; k++) z[k] = (in[i].readings[k] - MEAN[k]) * SCALE[k];
        for (int c = 0; c < COMPONENTS; c++) {
            for (int k = 0; k < READINGS; k++) scores[c] += LOADINGS[c][k] * z[k];
            hotelling += scores[c] * scores[c] * PRECISION[c];
        }
        for (int k = 0; k < READINGS; k++) {
            float left = z[k];
            for (int c = 0; c < COMPONENTS; c++) left -= LOADINGS[c][k] * scores[c];
            residual += left * left;
            if (left * left > worst) worst = left * left, suspect = k;
        }
        s->extreme = hotelling > s->hotelling_limit ? s->extreme + (s->extreme < UINT16_MAX) : 0;
        s->broken = residual > s->residual_limit ? s->broken + (s->broken < UINT16_MAX) : 0;
        out[written++] = (Output){hotelling, residual, s->broken >= 5 ? BROKEN : s->extreme >= 5 ? EXTREME : NORMAL, suspect};
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Four slow causes move all the readings. A sensor sometimes drifts away, and the machine sometimes stands still. */
static void generate(Input *in, size_t n)
{
    double cause[COMPONENTS] = {0}, drift = 0;
    int failing = 0, which = 0, stopped = 0;
    for (size_t i = 0; i < n; i++) {
        for (int c = 0; c < COMPONENTS; c++) cause[c] = 0.995 * cause[c] + 0.1 * normal() / sqrt(PRECISION[c]);
        if (failing) failing--, drift += 0.005;
        else if (drift = 0, chance(0.0001)) failing = 600, which = below(READINGS);
        stopped = stopped ? stopped - 1 : chance(0.00004) ? 1500 : 0;
        for (int k = 0; k < READINGS; k++) {
            double z = 0.2 * normal() + (k == which) * drift;
            for (int c = 0; c < COMPONENTS; c++) z += LOADINGS[c][k] * cause[c];
            in[i].readings[k] = MEAN[k] + z / SCALE[k];
        }
        in[i].is_running = !stopped;
    }
}
#endif
