/* Keeps a moving mean and variance for each of 200 sensors, and reports a reading that strays from them. */
#include "peer.h"

enum { SENSORS = 200, WARM_UP = 30 };
typedef struct { uint32_t sensor; double value; } Input;
typedef struct { uint32_t sensor; double value, score; } Output;
typedef struct { double weight, sigmas, mean[SENSORS], variance[SENSORS]; uint32_t seen[SENSORS]; } State;
static const State initial = {.weight = 0.05, .sigmas = 3};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    double weight = s->weight, sigmas = s->sigmas;
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        uint32_t sensor = in[i].sensor;
        double value = in[i].value;
        if (!isfinite(value)) continue;
        REQUIRE(sensor < SENSORS);
        double gap = value - s->mean[sensor], variance = s->variance[sensor];
        if (s->seen[sensor] < WARM_UP) s->seen[sensor]++;
        else if (gap * gap > sigmas * sigmas * variance) out[written++] = (Output){sensor, value, gap / sqrt(variance)};
        s->mean[sensor] += weight * gap;
        s->variance[sensor] = (1 - weight) * (variance + weight * gap * gap);
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Each sensor has a level of its own. One reading in 200 is far off, and one in 1,000 is missing. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        in[i].sensor = below(SENSORS);
        double spread = chance(0.005) ? 10 : 1;
        in[i].value = chance(0.001) ? NAN : 0.1 * in[i].sensor + spread * normal();
    }
}
#endif
