/* A stereo loudness meter at 48 kHz after BS.1770: K-weighting, momentary and short-term power, peaks, and alarms for a broadcast. */
#include "peer.h"

enum { BLOCK = 4800, BLOCKS = 30 };
#define SILENCE 1.17e-7 /* -70 LUFS, as a mean square */
typedef struct { int16_t samples[2]; } Input;
typedef struct { double momentary, short_term, programme, peak, correlation; uint8_t alarms; } Output;
typedef struct { double b0, b1, b2, a1, a2; } Section;
typedef struct { double z1, z2; } Biquad;
typedef struct { Biquad shelf, high_pass; double energy; uint32_t full_scale; } Channel;
typedef struct {
    double loudest, cross, peak, blocks[BLOCKS], gated_sum;
    Channel channels[2];
    uint64_t gated;
    uint32_t count, next, quiet;
    bool clipped;
} State;
static const State initial = {.loudest = 0.0186};
static const Section SHELF = {1.53512485958697, -2.69169618940638, 1.19839281085285, -1.69065929318241, 0.73248077421585};
static const Section HIGH_PASS = {1, -2, 1, -1.99004745483398, 0.99007225036621};

static inline uint32_t streak(uint32_t n, bool c) { return c ? n + (n < UINT32_MAX) : 0; }
static inline double biquad(Biquad *f, double x, const Section *c)
{
    double y = c->b0 * x + f->z1;
    f->z1 = c->b1 * x - c->a1 * y + f->z2;
    f->z2 = c->b2 * x - c->a2 * y;
    return y;
}

static inline Output end_block(State *s)
{
    double left = s->channels[0].energy, right = s->channels[1].energy;
    double correlation = s->cross / (sqrt(left * right) + 1e-12), momentary = 0, short_term = 0;
    s->blocks[s->next] = (left + right) / BLOCK;
    for (uint32_t age = 0; age < 4; age++) momentary += s->blocks[(s->next + BLOCKS - age) % BLOCKS];
    momentary /= 4;
    s->next = (s->next + 1) % BLOCKS;
    for (int b = 0; b < BLOCKS; b++) short_term += s->blocks[b];
    short_term /= BLOCKS;

    if (momentary > SILENCE) s->gated_sum += momentary, s->gated++;
    s->quiet = streak(s->quiet, momentary <= SILENCE);
    uint8_t alarms = 0;
    if (short_term > s->loudest) alarms |= 1;
    if (s->quiet >= 10) alarms |= 2;
    if (s->clipped) alarms |= 4;
    if (correlation < -0.5) alarms |= 8;
    return (Output){momentary, short_term, s->gated_sum / MAX(s->gated, 1), s->peak, correlation, alarms};
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        double weighted[2];
        for (int c = 0; c < 2; c++) {
            Channel *channel = &s->channels[c];
            double x = in[i].samples[c] / 32768.0;
            s->peak = MAX(s->peak, fabs(x));
            channel->full_scale = streak(channel->full_scale, fabs(x) > 0.999);
            if (channel->full_scale >= 3) s->clipped = true;
            weighted[c] = biquad(&channel->high_pass, biquad(&channel->shelf, x, &SHELF), &HIGH_PASS);
            channel->energy += weighted[c] * weighted[c];
        }
        s->cross += weighted[0] * weighted[1];
        if (++s->count < BLOCK) continue;

        out[written++] = end_block(s);
        s->channels[0].energy = s->channels[1].energy = s->cross = s->peak = 0;
        s->clipped = false, s->count = 0;
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Dithered notes over coloured noise, in passages of varying level. A few are silent, overdriven or out of phase. */
static void generate(Input *in, size_t n)
{
    double level = 0, polarity = 1, envelope = 0, pitch = 0, phase = 0, noise[2] = {0};
    size_t passage = 0, note = 0;
    for (size_t i = 0; i < n; i++, passage--, note--) {
        if (!passage) {
            passage = 40000 + below(60000);
            level = chance(0.06) ? 0 : chance(0.04) ? 36000 : lognormal(3500, 0.5);
            polarity = chance(0.04) ? -1 : 1;
        }
        if (!note) note = 5000 + below(12000), envelope = 1, pitch = 0.0144 * pow(2, below(36) / 12.0);
        envelope *= 0.9999, phase += pitch;
        double tone = envelope * (sin(phase) + 0.4 * sin(2 * phase));
        for (int c = 0; c < 2; c++) {
            noise[c] = 0.95 * noise[c] + 0.04 * normal();
            in[i].samples[c] = fmax(-32768, fmin(32767, level * ((c ? polarity : 1) * tone + noise[c]) + normal()));
        }
    }
}
#endif
