/* The quality of voice calls from their RTP packets: loss, reordering and jitter for each source, in periodic reports. */
#include "peer.h"

enum { SOURCES = 256, SLOTS = 2 * SOURCES, DROPOUT = 3000 };
typedef struct { int64_t at; uint32_t source; uint16_t sequence; uint32_t stamp; } Input;
typedef struct { uint32_t source, expected, lost_permille, jitter, late; uint16_t longest_gap; bool is_poor; } Output;
typedef struct { uint32_t source, transit, jitter, expected, received, late; uint16_t highest, longest_gap; bool is_used; } Call;
typedef struct { uint32_t report_every, poor_jitter, count; Call calls[SLOTS]; } State;
static const State initial = {250, 240};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        uint32_t slot = x->source * 0x9E3779B1u >> 23, delay = (uint32_t)(x->at / 125000) - x->stamp;
        while (s->calls[slot].is_used && s->calls[slot].source != x->source) slot = (slot + 1) % SLOTS;
        Call *c = &s->calls[slot];
        c->received = ADD(c->received, 1);
        if (c->is_used) {
            uint16_t ahead = x->sequence - c->highest;
            if (ahead == 0 || ahead >= DROPOUT) {
                c->late = ADD(c->late, 1);
            } else {
                c->highest = x->sequence;
                c->expected = ADD(c->expected, ahead);
                c->longest_gap = MAX(c->longest_gap, ahead - 1);
            }
            uint32_t change = MIN(delay - c->transit, c->transit - delay);
            c->jitter += MIN(change, 8000) - (c->jitter + 8) / 16;
        } else {
            REQUIRE(s->count < SOURCES);
            s->count++;
            c->is_used = true, c->source = x->source, c->highest = x->sequence, c->expected = 1;
        }
        c->transit = delay;
        if (c->received >= s->report_every) {
            uint32_t missing = c->expected > c->received ? c->expected - c->received : 0;
            uint32_t lost = MUL(missing, 1000) / MAX(c->expected, 1), jitter = c->jitter / 16;
            out[written++] = (Output){c->source, c->expected, lost, jitter, c->late, c->longest_gap, lost > 20 || jitter > s->poor_jitter};
            c->expected = c->received = c->late = c->longest_gap = 0;
        }
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* 120 calls of 50 packets a second. One in ten has a bad path, which loses, repeats and delays. */
static void generate(Input *in, size_t n)
{
    enum { CALLS = 120 };
    Input last[CALLS];
    for (int k = 0; k < CALLS; k++) last[k] = (Input){0, random_bits(), random_bits(), random_bits()};
    for (size_t i = 0, tick = 0; i < n; tick++) {
        int k = tick % CALLS;
        bool is_bad = k % 10 == 3;
        last[k].sequence++, last[k].stamp += 160;
        if (chance(is_bad ? 0.04 : 0.002)) continue;
        in[i] = last[k];
        in[i].at = 1700000000000000000 + tick * 20000000 / CALLS + (int64_t)exponential(is_bad ? 2.5e7 : 1e6);
        if (chance(is_bad ? 0.02 : 0.0005)) in[i].sequence -= 2;
        i++;
    }
}
#endif
