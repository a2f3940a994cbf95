/* A gamma-ray spectrometer on digitised pulses: trapezoidal shaping, a fast trigger, pile-up rejection, and counts in isotopes' windows. */
#include "peer.h"

enum { RISE = 16, TOP = 8, SPAN = 2 * RISE + TOP, DECAY = 40, FRAME = 8192, LINES = 4 };
static const int32_t WINDOWS[LINES][2] = {{48, 72}, {620, 704}, {1120, 1390}, {1400, 1530}};
typedef struct { uint16_t sample; } Input;
typedef struct { uint32_t counts[LINES], accepted, rejected, live; uint8_t alarms; } Output;
typedef struct {
    int32_t threshold, gain, slope, height, baseline;
    uint32_t alarm_share, at, quiet, samples;
    uint16_t past[64];
    bool armed, clean, clipped;
    Output frame;
} State;
static const State initial = {.threshold = 160, .gain = 820, .alarm_share = 35};

static inline int32_t ago(const State *s, uint32_t n) { return s->past[(s->at - n) & 63]; }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    Output *f = &s->frame;
    for (i = 0; i < n; i++) {
        int32_t x = in[i].sample;
        s->at = (s->at + 1) & 63;
        s->past[s->at] = x;
        /* Both sums are finite responses to 16-bit samples, so neither can overflow. */
        int32_t difference = x - ago(s, RISE) - ago(s, RISE + TOP) + ago(s, SPAN);
        s->slope += difference;
        s->height += s->slope + DECAY * difference;
        int32_t fast = x + ago(s, 1) - ago(s, 3) - ago(s, 4);

        if (s->quiet < UINT32_MAX) s->quiet++;
        if (s->armed && fast > s->threshold) {
            s->clean = s->quiet > SPAN;
            if (!s->clean) f->rejected++;
            s->armed = s->clipped = false, s->quiet = 0;
        } else if (fast < s->threshold / 2)
            s->armed = true;
        if (x >= 16383) s->clipped = true;
        if (s->quiet == RISE + TOP / 2 && s->clean) {
            if (s->clipped) f->rejected++;
            else {
                int64_t kev = (int64_t)(s->height - s->baseline) * s->gain >> 20;
                REQUIRE(kev == (int32_t)kev);
                f->accepted++;
                for (int k = 0; k < LINES; k++) f->counts[k] += kev >= WINDOWS[k][0] && kev < WINDOWS[k][1];
            }
        }
        if (s->quiet > SPAN + 4) s->baseline += (s->height - s->baseline) >> 5, f->live++;

        if (++s->samples < FRAME) continue;
        for (int k = 0; k < LINES; k++)
            if (f->counts[k] >= 8 && f->counts[k] * 100 > MUL(s->alarm_share, f->accepted)) f->alarms |= 1 << k;
        out[written++] = *f;
        *f = (Output){0}, s->samples = 0;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Pulses at random times from a falling continuum and a potassium line, with a caesium source that passes now and then. */
static void generate(Input *in, size_t n)
{
    double tail = 0;
    for (size_t i = 0; i < n; i++) {
        bool source = i / 20000 % 5 == 3;
        double kev = 0;
        if (chance(0.002)) kev = chance(0.08) ? 1461 + 25 * normal() : chance(0.005) ? 12000 : 40 + exponential(300);
        if (source && chance(0.004)) kev += chance(0.75) ? 662 + 16 * normal() : 477 * uniform();
        tail = tail * DECAY / (DECAY + 1) + 1.95 * kev;
        in[i].sample = fmin(400 + tail + 6 * normal(), 16383);
    }
}
#endif
