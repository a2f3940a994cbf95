/* Turns a thermistor's 12-bit counts into hundredths of a degree, along a table of 17 points. */
#include "peer.h"

static const int32_t curve[17] = {
    15000, 10160, 7630, 6210, 5200, 4400, 3720, 3100, 2500, 1940, 1390, 830, 220, -470, -1320, -2560, -5500,
};

typedef struct { uint8_t channel; uint16_t counts; } Input;
typedef struct { uint8_t channel; int16_t centi_celsius; } Output;
typedef struct { char unused; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    (void)s;
    size_t i;
    for (i = 0; i < n; i++) {
        unsigned segment = in[i].counts / 256;
        REQUIRE(segment < 16);
        int32_t low = curve[segment];
        out[i] = (Output){in[i].channel, low + (curve[segment + 1] - low) * (in[i].counts % 256) / 256};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Eight channels in turn, each near a level of its own. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) in[i] = (Input){i % 8, 700 + 350 * (i % 8) + 60 * normal()};
}
#endif
