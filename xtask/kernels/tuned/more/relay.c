/* A feeder's protection relay with 16 samples to a cycle: phasors by a full-cycle Fourier filter, and overcurrent, earth and unbalance elements. */
#include "peer.h"

enum { SAMPLES = 16 };
enum { NONE, INSTANT, TIMED, EARTH, UNBALANCE };
static const float COSINE[SAMPLES] = {0.08839,  0.08166,  0.0625,  0.03382,  0, -0.03382, -0.0625, -0.08166,
                                      -0.08839, -0.08166, -0.0625, -0.03382, 0, 0.03382,  0.0625,  0.08166};
typedef struct { float amps[3]; } Input;
typedef struct { float greatest, earth, travel; uint8_t trip; } Output;
typedef struct { float re, im; } Phasor;
typedef struct { float history[2 * SAMPLES], earlier[SAMPLES / 4]; } Phase; /* each sample is stored twice, so a cycle is contiguous */
typedef struct { float pickup, instant, earth_pickup, time_dial, travel; uint32_t at, earthed, unbalanced; Phase phases[3]; } State;
static const State initial = {400, 3000, 80, 0.05f};

static inline float size(float re, float im) { return sqrtf(re * re + im * im); }

/* The cosine filter, whose result of a quarter cycle before is the imaginary part. */
static inline Phasor phasor(Phase *p, size_t at, float x)
{
    p->history[at] = p->history[at + SAMPLES] = x;
    float sum = COSINE[0] * x;
    for (size_t age = 1; age < SAMPLES; age++) sum += COSINE[age] * p->history[at + age];
    Phasor result = {sum, p->earlier[at % 4]};
    p->earlier[at % 4] = sum;
    return result;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    for (size_t i = 0; i < n; i++) {
        s->at = (s->at - 1) % SAMPLES;
        Phasor a = phasor(&s->phases[0], s->at, in[i].amps[0]), b = phasor(&s->phases[1], s->at, in[i].amps[1]), c = phasor(&s->phases[2], s->at, in[i].amps[2]);
        float of_a = size(a.re, a.im), of_b = size(b.re, b.im), of_c = size(c.re, c.im), greatest = MAX(MAX(of_a, of_b), of_c);
        float earth = size(a.re + b.re + c.re, a.im + b.im + c.im);
        float negative = size(a.re - 0.5f * (b.re + c.re) + 0.866f * (b.im - c.im), a.im - 0.5f * (b.im + c.im) - 0.866f * (b.re - c.re)) / 3;
        float multiple = greatest / s->pickup; /* the very inverse curve, as the travel of a disc that springs back */
        s->travel = multiple > 1 ? MIN(s->travel + (multiple - 1) / (13.5f * 800 * s->time_dial), 1) : MAX(s->travel - 0.001f, 0);
        s->earthed = earth > s->earth_pickup ? s->earthed + (s->earthed < UINT32_MAX) : 0;
        s->unbalanced = negative > 0.25f * greatest && greatest > 40 ? s->unbalanced + (s->unbalanced < UINT32_MAX) : 0;
        uint8_t trip = greatest > s->instant ? INSTANT : s->travel >= 1 ? TIMED : s->earthed > 160 ? EARTH : s->unbalanced > 800 ? UNBALANCE : NONE;
        out[i] = (Output){greatest, earth, s->travel, trip};
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A changing load with harmonics, motors that start, and faults on one or all phases with a decaying offset. */
static void generate(Input *in, size_t n)
{
    double load = 200, extra = 0, offset = 0;
    int left = 0, faulted = 0;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.0005)) load = 120 + 220 * uniform();
        if (left) left--, offset *= 0.97;
        else if (chance(0.0001)) left = 100 + below(700), extra = lognormal(700, 1), offset = normal() / 2, faulted = chance(0.5) ? 7 : 1 << below(3);
        for (int k = 0; k < 3; k++) {
            double angle = 2 * M_PI * (i * 1.0004 / SAMPLES - k / 3.0), fault = left && (faulted >> k & 1) ? extra * (sin(angle - 1.2) + offset) : 0;
            in[i].amps[k] = M_SQRT2 * (load * (sin(angle) + 0.05 * sin(5 * angle)) + fault) + 2 * normal();
        }
    }
}
#endif
