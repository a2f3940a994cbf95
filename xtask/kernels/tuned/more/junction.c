/* A traffic junction's conflict monitor at 30 Hz: eight signal heads may show no conflict, no dark or double lamp, and no short amber. */
#include "peer.h"

enum { HEADS = 8 };
enum { RED, AMBER, GREEN };
enum { NONE, CONFLICT, DARK, DOUBLE, SEQUENCE, SHORT_AMBER, SHORT_GREEN, CLEARANCE };
static const uint8_t CONFLICTS[HEADS] = {0xCE, 0xCD, 0x3B, 0x37, 0xEC, 0xDC, 0xB3, 0x73};
typedef struct { uint8_t red, amber, green; bool is_reset; } Input;
typedef struct { uint64_t step; uint8_t breach, head; bool was_flashing; } Output;
typedef struct { uint16_t age; uint8_t colour, odd; } Head;
typedef struct { uint16_t least_amber, least_green, least_clearance; Head heads[HEADS]; uint8_t clearing, conflicting; bool is_flashing; uint64_t step; } State;
static const State initial = {81, 120, 30, {[0 ... HEADS - 1] = {1000}}};

static inline uint8_t watch(const State *s, Head *h, bool red, bool amber, bool green)
{
    h->age += h->age < UINT16_MAX;
    int lit = red + amber + green;
    if (lit != 1) {
        h->odd += h->odd < UINT8_MAX;
        return h->odd != 12 ? NONE : lit ? DOUBLE : DARK;
    }
    h->odd = 0;
    uint8_t shown = green ? GREEN : amber ? AMBER : RED, breach;
    if (shown == h->colour) return NONE;
    switch (h->colour) {
    case RED: breach = shown != GREEN ? SEQUENCE : NONE; break;
    case GREEN: breach = shown != AMBER ? SEQUENCE : h->age < s->least_green ? SHORT_GREEN : NONE; break;
    default: breach = shown != RED ? SEQUENCE : h->age < s->least_amber ? SHORT_AMBER : NONE;
    }
    h->colour = shown, h->age = 0;
    return breach;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++, s->step++) {
        Input x = in[i];
        uint8_t moving = x.green | x.amber, breach = NONE, culprit = 0, clearing = 0;
        bool has_conflict = false;
        for (int k = 0; k < HEADS; k++) {
            Head *h = &s->heads[k];
            uint8_t found = watch(s, h, x.red >> k & 1, x.amber >> k & 1, x.green >> k & 1);
            if (h->colour == GREEN && !h->age && (s->clearing & CONFLICTS[k])) found = CLEARANCE;
            if (h->colour == RED && h->age < s->least_clearance) clearing |= 1 << k;
            if ((moving >> k & 1) && (moving & CONFLICTS[k])) has_conflict = true;
            if (found) breach = found, culprit = k;
        }
        s->clearing = clearing;
        s->conflicting = has_conflict ? s->conflicting + (s->conflicting < UINT8_MAX) : 0;
        if (s->conflicting == 10) breach = CONFLICT;
        if (x.is_reset) s->is_flashing = false;
        if (breach) out[written++] = (Output){s->step, breach, culprit, s->is_flashing}, s->is_flashing = true;
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Four stages whose greens follow demand, with slips of timing, flickers of the sensing, dead lamps and stuck switches. */
static void generate(Input *in, size_t n)
{
    static const uint8_t stages[4] = {0x11, 0x22, 0x44, 0x88};
    int stage = 0, colour = GREEN, left = 300, broken = 0, lamp = 0;
    for (size_t i = 0; i < n; i++) {
        if (!--left) {
            colour = (colour + 2) % 3;
            if (colour == GREEN) stage = (stage + 1 + chance(0.3)) % 4;
            left = (colour == GREEN ? 150 + exponential(400) : colour == AMBER ? 100 : 45) * (chance(0.02) ? 0.5 : 1);
        }
        if (broken) broken--;
        else if (chance(0.001)) broken = chance(0.1) ? 100 : 1, lamp = below(24);
        uint32_t on = colour == RED ? 0 : stages[stage], all = ((on ^ 0xFF) | on << 8 * colour) ^ (broken ? 1u << lamp : 0);
        in[i] = (Input){all, all >> 8, all >> 16, chance(0.001)};
    }
}
#endif
