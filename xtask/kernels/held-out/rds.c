/* A Radio Data System decoder, a bit at a time: block synchronisation by syndromes, correction of short bursts, and the groups' contents. */
#include "peer.h"

enum { LOCKED, LOST, STATION, NAME, TRAFFIC, CLOCK };
enum { POLYNOMIAL = 0x5b9, OFFSET_C2 = 0x350 };
static const uint32_t OFFSETS[4] = {0x0fc, 0x198, 0x168, 0x1b4};
/* For each syndrome, the error of one bit or two neighbouring bits that gives it, or 0. */
static const uint32_t BURSTS[1024] = {
    [0x001] = 1 << 0, [0x002] = 1 << 1, [0x004] = 1 << 2, [0x008] = 1 << 3, [0x010] = 1 << 4, [0x020] = 1 << 5, [0x040] = 1 << 6,
    [0x080] = 1 << 7, [0x100] = 1 << 8, [0x200] = 1 << 9, [0x1b9] = 1 << 10, [0x372] = 1 << 11, [0x35d] = 1 << 12, [0x303] = 1 << 13,
    [0x3bf] = 1 << 14, [0x2c7] = 1 << 15, [0x037] = 1 << 16, [0x06e] = 1 << 17, [0x0dc] = 1 << 18, [0x1b8] = 1 << 19, [0x370] = 1 << 20,
    [0x359] = 1 << 21, [0x30b] = 1 << 22, [0x3af] = 1 << 23, [0x2e7] = 1 << 24, [0x077] = 1 << 25, [0x003] = 3 << 0, [0x006] = 3 << 1,
    [0x00c] = 3 << 2, [0x018] = 3 << 3, [0x030] = 3 << 4, [0x060] = 3 << 5, [0x0c0] = 3 << 6, [0x180] = 3 << 7, [0x300] = 3 << 8,
    [0x3b9] = 3 << 9, [0x2cb] = 3 << 10, [0x02f] = 3 << 11, [0x05e] = 3 << 12, [0x0bc] = 3 << 13, [0x178] = 3 << 14, [0x2f0] = 3 << 15,
    [0x059] = 3 << 16, [0x0b2] = 3 << 17, [0x164] = 3 << 18, [0x2c8] = 3 << 19, [0x029] = 3 << 20, [0x052] = 3 << 21, [0x0a4] = 3 << 22,
    [0x148] = 3 << 23, [0x290] = 3 << 24,
};
typedef struct { uint8_t bit; } Input;
typedef struct { uint64_t value; uint16_t station; uint8_t kind; } Output;
typedef struct {
    uint64_t tick, shown;
    uint32_t patience, reg, bits, place, bad;
    uint16_t words[4], name[4], station;
    uint8_t previous, valid, segments;
    bool locked, traffic;
} State;
static const State initial = {.patience = 12};

static inline uint32_t syndrome(uint32_t block)
{
    for (int k = 0; k < 16; k++)
        if (block >> (25 - k) & 1) block ^= POLYNOMIAL << (15 - k);
    return block;
}

static inline Output *group(State *s, Output *out)
{
    uint16_t a = s->words[0], b = s->words[1], c = s->words[2], d = s->words[3];
    if (a != s->station) {
        s->station = a, s->segments = 0;
        *out++ = (Output){b >> 5 & 31, a, STATION};
    }
    switch (b >> 11) {
    case 0:
    case 1: {
        bool announcing = (b & 0x410) == 0x410;
        if (announcing != s->traffic) *out++ = (Output){announcing, a, TRAFFIC};
        s->traffic = announcing;
        s->name[b & 3] = d;
        s->segments |= 1 << (b & 3);
        if (s->segments != 15) break;
        s->segments = 0;
        uint64_t letters = 0;
        for (int k = 0; k < 4; k++) letters = letters << 16 | s->name[k];
        if (letters != s->shown) *out++ = (Output){letters, a, NAME};
        s->shown = letters;
        break;
    }
    case 8: {
        uint64_t day = (b & 3) << 15 | c >> 1, hour = (c & 1) << 4 | d >> 12, minute = d >> 6 & 63;
        if (hour < 24 && minute < 60) *out++ = (Output){(day * 24 + hour) * 60 + minute, a, CLOCK};
    }
    }
    return out;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    Output *o = out;
    for (i = 0; i < n; i++, s->tick++) {
        s->reg = (s->reg << 1 | ((in[i].bit ^ s->previous) & 1)) & 0x3ffffff;
        s->previous = in[i].bit;
        if (s->bits < UINT32_MAX) s->bits++;
        if (!s->locked) {
            uint32_t found = syndrome(s->reg);
            for (uint32_t k = 0; k < 4; k++) {
                if (found != OFFSETS[k]) continue;
                s->locked = s->bits == 26 && k == s->place;
                s->place = (k + 1) % 4, s->bits = 0;
            }
            if (s->locked) s->bad = s->valid = 0, *o++ = (Output){s->tick, s->station, LOCKED};
            continue;
        }
        if (s->bits < 26) continue;
        s->bits = 0;
        bool version_b = s->place == 2 && s->valid & 2 && s->words[1] & 0x800;
        uint32_t error = syndrome(s->reg) ^ (version_b ? OFFSET_C2 : OFFSETS[s->place]);
        s->bad = error ? ADD(s->bad, 1) : 0;
        if (!error || (s->bad <= 2 && BURSTS[error])) {
            s->words[s->place] = (s->reg ^ BURSTS[error]) >> 10;
            s->valid |= 1 << s->place;
        }
        if (s->place == 3) {
            if (s->valid == 15) o = group(s, o);
            s->valid = 0;
        }
        s->place = (s->place + 1) % 4;
        if (s->bad > s->patience) s->locked = false, *o++ = (Output){s->tick, s->station, LOST};
    }
fault:
    return (Progress){i, o - out};
}

PEER(4, NO_FLUSH, 0)

#ifdef GENERATOR
/* A car radio: names, radio text and the time, with scattered bit errors, a few fades, and a rare change of station. */
static void generate(Input *in, size_t n)
{
    static const char names[4][9] = {"RADIO 1 ", "NEWS 24 ", "CLASSIC ", "JAZZ FM "};
    unsigned station = 0, segment = 0, traffic = 0, level = 0, fade = 0, minute = 600;
    for (size_t i = 0, g = 0; i < n; g++) {
        if (chance(0.002)) station = below(4), fade = 600;
        if (chance(0.003)) traffic = !traffic;
        uint16_t w[4] = {0xc201 + station, 0x400 | (station + 1) << 5, random_bits(), random_bits()};
        if (g % 685 == 300) {
            minute++;
            w[1] |= 8 << 11 | 60400 >> 15, w[2] = (uint16_t)(60400 << 1) | minute / 60 >> 4, w[3] = minute / 60 << 12 | minute % 60 << 6;
        } else if (chance(0.45)) {
            const char *pair = names[station] + 2 * (segment & 3);
            w[1] |= (station == 3) << 11 | traffic << 4 | (segment++ & 3), w[3] = pair[0] << 8 | pair[1];
        } else
            w[1] |= (chance(0.6) ? 4 : 16) << 11 | below(16);
        for (int k = 0; k < 4; k++) {
            uint32_t block = (uint32_t)w[k] << 10;
            block |= syndrome(block) ^ (k == 2 && w[1] & 0x800 ? OFFSET_C2 : OFFSETS[k]);
            for (int b = 25; b >= 0 && i < n; b--) {
                if (fade) fade--;
                else if (chance(0.00005)) fade = 50 + exponential(500);
                level ^= block >> b & 1;
                in[i++].bit = level ^ chance(fade ? 0.3 : 0.001);
            }
        }
    }
}
#endif
