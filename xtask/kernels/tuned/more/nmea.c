/* A GPS receiver's NMEA sentences, read byte by byte: each GGA with a right checksum gives a fix. */
#include "peer.h"

enum { IDLE, BODY, HIGH, LOW };
enum { FIELDS = 10, GGA = 0x474741 };
typedef struct { uint8_t byte; } Input;
typedef struct { int64_t latitude, longitude; uint64_t height_dm, satellites; bool is_usable; uint32_t rejected; } Output;
typedef struct { uint64_t numbers[FIELDS]; uint8_t letters[FIELDS]; uint32_t kind, field; uint8_t sum; } Sentence;
typedef struct { uint64_t fewest_satellites; Sentence sentence; uint32_t rejected; uint8_t phase, expected; } State;
static const State initial = {.fewest_satellites = 4};

static inline int hex(uint8_t c) { return c >= '0' && c <= '9' ? c - '0' : c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1; }

static inline int64_t microdegrees(uint64_t digits, bool is_negative)
{
    int64_t value = digits / 1000000 * 1000000 + digits % 1000000 * 100 / 60;
    return is_negative ? -value : value;
}

static inline void take(Sentence *t, uint8_t c)
{
    t->sum ^= c;
    if (c == ',') t->field += t->field < UINT32_MAX;
    else if (t->field == 0) t->kind = (t->kind << 8 | c) & 0xFFFFFF;
    else if (t->field >= FIELDS) return;
    else if (c >= '0' && c <= '9') t->numbers[t->field] = (t->numbers[t->field] * 10 + c - '0') % 1000000000000;
    else t->letters[t->field] = c;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    Sentence *t = &s->sentence;
    for (i = 0; i < n; i++) {
        uint8_t c = in[i].byte;
        if (c == '$') {
            *t = (Sentence){0};
            s->phase = BODY;
            continue;
        }
        switch (s->phase) {
        case BODY:
            if (c == '*') s->phase = HIGH;
            else take(t, c);
            break;
        case HIGH:
            if (hex(c) >= 0) s->expected = hex(c) << 4, s->phase = LOW;
            else s->rejected = ADD(s->rejected, 1), s->phase = IDLE;
            break;
        case LOW:
            s->phase = IDLE;
            if ((uint8_t)(s->expected | hex(c)) != t->sum) s->rejected = ADD(s->rejected, 1);
            else if (t->kind == GGA)
                out[written++] = (Output){microdegrees(t->numbers[2], t->letters[3] == 'S'), microdegrees(t->numbers[4], t->letters[5] == 'W'),
                                          t->numbers[9], t->numbers[7], t->numbers[6] && t->numbers[7] >= s->fewest_satellites, s->rejected};
        }
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
#include <stdio.h>

/* A slow drive, with a GGA, an RMC and a VTG each second, and now and then a flipped bit. */
static void generate(Input *in, size_t n)
{
    double north = 22.5, west = 5.25, height = 61;
    for (size_t i = 0, k = 0; i < n; k++) {
        char line[128];
        int second = k / 3, clock = second / 3600 % 24 * 10000 + second / 60 % 60 * 100 + second % 60, length;
        north += 0.0005 * normal(), west += 0.0005 * normal(), height = fabs(height + 0.1 * normal());
        if (k % 3 == 0)
            length = sprintf(line, "$GPGGA,%06d.00,53%07.4f,N,006%07.4f,W,%d,%02d,1.%d,%.1f,M,55.2,M,,", clock, north, west,
                             chance(0.98), 3 + (int)below(9), (int)below(10), height);
        else if (k % 3 == 1)
            length = sprintf(line, "$GPRMC,%06d.00,A,53%07.4f,N,006%07.4f,W,%.2f,%.1f,280524,,,A", clock, north, west, 9 * uniform(), 360 * uniform());
        else
            length = sprintf(line, "$GPVTG,%.1f,T,,M,%.2f,N,%.2f,K,A", 360 * uniform(), 9 * uniform(), 16 * uniform());
        uint8_t sum = 0;
        for (int j = 1; j < length; j++) sum ^= line[j];
        length += sprintf(line + length, "*%02X\r\n", sum);
        if (chance(0.01)) line[below(length)] ^= 1 << below(7);
        for (int j = 0; j < length && i < n; j++) in[i++].byte = line[j];
    }
}
#endif
