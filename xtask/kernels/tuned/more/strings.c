/* A solar farm's combiner box: twenty-four strings are compared with their peers for open, reversed and weak ones. */
#include "peer.h"

enum { STRINGS = 24 };
typedef struct { int16_t milliamps[STRINGS]; uint16_t decivolts; } Input;
typedef struct { int32_t watts; int16_t mean_ma; uint32_t open, reversed, weak; uint8_t worst; } Output;
typedef struct { int32_t least_ma, weak_share, shares[STRINGS]; uint8_t dead[STRINGS]; uint32_t open, weak; } State;
static const State initial = {800, 850, {[0 ... STRINGS - 1] = 1000 << 8}};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const int16_t *current = in[i].milliamps;
        int32_t total = 0, healthy_total = 0;
        uint32_t reversed = 0, worst = 0;
        for (int k = 0; k < STRINGS; k++) {
            total += current[k];
            if (!(s->open >> k & 1)) healthy_total += current[k];
            if (current[k] < -300) reversed |= 1u << k;
        }
        int32_t mean = healthy_total / MAX(STRINGS - __builtin_popcount(s->open), 1);
        if (mean >= s->least_ma) { /* in poor light, the strings cannot be compared */
            REQUIRE(mean);
            int32_t scale = (1000 << 12) / mean, recovered = ADD(s->weak_share, 50) << 8;
            for (int k = 0; k < STRINGS; k++) {
                int32_t share = MUL(scale, current[k]) >> 4;
                s->dead[k] = share < 100 << 8 ? s->dead[k] + (s->dead[k] < UINT8_MAX) : 0;
                if (s->dead[k] >= 10) s->open |= 1u << k;
                else s->open &= ~(1u << k), s->shares[k] += (share - s->shares[k]) >> 6;
                if (s->shares[k] < s->weak_share << 8) s->weak |= 1u << k;
                else if (s->shares[k] > recovered) s->weak &= ~(1u << k);
                if (s->shares[k] < s->shares[worst]) worst = k;
            }
        }
        out[i] = (Output){(int64_t)total * in[i].decivolts / 10000, mean, s->open, reversed, s->weak, worst};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Daylight hours with passing clouds, strings that differ a little, moving shade, and fuses that blow and are replaced. */
static void generate(Input *in, size_t n)
{
    double quality[STRINGS], cloud = 1, sky = 1;
    int blown[STRINGS] = {0}, shaded[STRINGS] = {0};
    for (int k = 0; k < STRINGS; k++) quality[k] = 1 + 0.025 * normal();
    for (size_t i = 0; i < n; i++) {
        if (chance(0.003)) sky = chance(0.6) ? 1 : 0.2 + 0.5 * uniform();
        cloud += 0.05 * (sky - cloud);
        double sun = 9000 * sin(i % 43200 * M_PI / 43200) * cloud;
        for (int k = 0; k < STRINGS; k++) {
            blown[k] = blown[k] ? blown[k] - 1 : chance(0.000002) ? 10000 : 0;
            shaded[k] = shaded[k] ? shaded[k] - 1 : chance(0.00002) ? exponential(1500) : 0;
            in[i].milliamps[k] = (blown[k] ? (k % 6 ? 0 : -0.1 * sun) : sun * quality[k] * (shaded[k] ? 0.6 : 1)) + 25 * normal();
        }
        in[i].decivolts = 9000 + 0.1 * sun + 10 * normal();
    }
}
#endif
