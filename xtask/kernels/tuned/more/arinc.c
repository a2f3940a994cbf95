/* Decodes ARINC 429 words from air data and radio units: parity, status, binary and decimal values, ranges, jumps and gaps. */
#include "peer.h"

enum { ALTITUDE, AIRSPEED, MACH, CLIMB, TEMPERATURE, DISTANCE, QUANTITIES };
enum { GOOD, FAILED, NO_DATA, OUT_OF_RANGE, JUMPED, LATE };
typedef struct { float resolution, low, high, largest_step; uint32_t period_us; } Format;
static const Format FORMATS[QUANTITIES] = {
    {0.5, -1000, 50000, 200, 62500},     {0.00390625, 0, 450, 10, 125000},  {0.000015625, 0, 1, 0.02, 125000},
    {0.125, -20000, 20000, 1000, 62500}, {0.001953125, -80, 60, 3, 500000}, {0.01, 0, 400, 2, 250000},
};
typedef struct { uint32_t at_us, word; } Input;
typedef struct { uint8_t quantity, quality; float reading; uint32_t bad_words; } Output;
typedef struct { float last[QUANTITIES]; bool is_known[QUANTITIES]; uint32_t heard_us[QUANTITIES], bad_words; } State;
static const State initial = {0};

static inline int quantity_of(uint8_t label)
{
    switch (label) {
    case 0203: return ALTITUDE;
    case 0206: return AIRSPEED;
    case 0205: return MACH;
    case 0212: return CLIMB;
    case 0211: return TEMPERATURE;
    case 0201: return DISTANCE;
    default: return -1;
    }
}

static inline int32_t decimal(uint32_t word)
{
    int32_t number = word >> 26 & 7;
    for (int at = 22; at >= 10; at -= 4) number = 10 * number + (word >> at & 15);
    return number;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        uint32_t word = in[i].word;
        if (!__builtin_parity(word)) {
            s->bad_words += s->bad_words < UINT32_MAX;
            continue;
        }
        int q = quantity_of(word);
        if (q < 0) continue;
        const Format *f = &FORMATS[q];
        uint32_t status = (word >> 29 & 3) ^ (q == DISTANCE ? 3 : 0);
        float reading = (q == DISTANCE ? decimal(word) : (int32_t)(word << 3) >> 13) * f->resolution;
        uint8_t quality = status == 0 ? FAILED : status != 3 ? NO_DATA : reading < f->low || reading > f->high ? OUT_OF_RANGE
                          : s->is_known[q] && fabsf(reading - s->last[q]) > f->largest_step ? JUMPED
                          : in[i].at_us - s->heard_us[q] > 3 * f->period_us / 2 ? LATE : GOOD;
        s->heard_us[q] = in[i].at_us, s->last[q] = reading, s->is_known[q] = status == 3;
        out[written++] = (Output){q, quality, reading, s->bad_words};
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Nine labels on their own periods, three of them for other receivers, through climbs and descents, with rare faults. */
static void generate(Input *in, size_t n)
{
    static const uint8_t labels[9] = {0203, 0206, 0205, 0212, 0211, 0201, 0204, 0210, 0270};
    double due[9];
    int lost = 0;
    for (int k = 0; k < 9; k++) due[k] = below(60000);
    for (size_t i = 0; i < n; i++) {
        int q = 0;
        for (int k = 1; k < 9; k++) if (due[k] < due[q]) q = k;
        double t = due[q] * 2e-9, up = 0.5 - 0.5 * cos(t);
        double values[9] = {36000 * up + 3 * normal(), 150 + 140 * up + 0.3 * normal(), 0.23 + 0.55 * up, 2160 * sin(t) + 30 * normal(), 15 - 70 * up, 150 + 140 * sin(3 * t)};
        int32_t counts = q < QUANTITIES ? values[q] / FORMATS[q].resolution * (chance(0.0005) ? 1.5 : 1) : below(1 << 18);
        uint32_t data = counts & 0x7FFFF, status = chance(0.0005) ? 0 : 3;
        if (q == DISTANCE) {
            lost = lost ? lost - 1 : chance(0.002) ? 40 : 0;
            data = 0, status = lost ? 1 : 0;
            for (int at = 0; at < 20; at += 4, counts /= 10) data |= counts % 10 << at;
        }
        uint32_t word = labels[q] | data << 10 | status << 29;
        word |= (uint32_t)!__builtin_parity(word) << 31;
        in[i] = (Input){(uint64_t)due[q], chance(0.001) ? word ^ 1u << below(32) : word};
        due[q] += (q < QUANTITIES ? FORMATS[q].period_us : 125000) * (1 + 0.01 * normal());
    }
}
#endif
