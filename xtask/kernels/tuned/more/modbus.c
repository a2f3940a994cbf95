/* A Modbus RTU tap: frames end at a silence, are checked by their CRC, and are counted for each station. */
#include "peer.h"

enum { LONGEST = 64, STATIONS = 32 };
enum { READ, WRITE, EXCEPTION, UNKNOWN, CORRUPT };
typedef struct { uint32_t gap_us; uint8_t byte; } Input;
typedef struct { uint8_t station, outcome; uint16_t reg, value; uint32_t seen, errors; } Output;
typedef struct { uint32_t seen, errors; } Station;
typedef struct { uint32_t silence_us, length, corrupt; uint16_t crc; bool is_overrun; uint8_t bytes[LONGEST]; Station stations[STATIONS]; } State;
static const State initial = {.silence_us = 1750, .crc = 0xFFFF};

static inline uint16_t crc_after(uint16_t crc, uint8_t byte)
{
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xA001 : crc >> 1;
    return crc;
}

static inline uint8_t outcome_of(const State *s)
{
    if (s->is_overrun || s->length < 5 || s->crc || s->bytes[0] >= STATIONS) return CORRUPT;
    switch (s->bytes[1]) {
    case 1: case 2: case 3: case 4: return READ;
    case 5: case 6: case 15: case 16: return WRITE;
    default: return s->bytes[1] & 0x80 ? EXCEPTION : UNKNOWN;
    }
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        if (in[i].gap_us > s->silence_us && s->length) {
            uint8_t outcome = outcome_of(s), *b = s->bytes;
            if (outcome == CORRUPT) {
                s->corrupt += s->corrupt < UINT32_MAX;
                out[written++] = (Output){0, outcome, 0, 0, 0, s->corrupt};
            } else {
                Station *station = &s->stations[b[0]];
                station->seen = ADD(station->seen, 1);
                if (outcome == EXCEPTION) station->errors = ADD(station->errors, 1);
                bool has_words = s->length >= 8;
                out[written++] = (Output){b[0], outcome, has_words ? b[2] << 8 | b[3] : 0, has_words ? b[4] << 8 | b[5] : b[2],
                                          station->seen, station->errors};
            }
            s->length = 0, s->crc = 0xFFFF, s->is_overrun = false;
        }
        if (s->length == LONGEST) {
            s->is_overrun = true;
        } else {
            s->bytes[s->length++] = in[i].byte;
            s->crc = crc_after(s->crc, in[i].byte);
        }
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A master that polls twelve stations in turn and sometimes writes, on a line with a little noise. */
static void generate(Input *in, size_t n)
{
    uint8_t station = 1, code = 3, count = 1;
    for (size_t i = 0, frames = 0; i < n; frames++) {
        uint8_t b[LONGEST];
        int length = 0;
        bool is_request = frames % 2 == 0;
        if (is_request) station = station % 12 + 1, code = chance(0.1) ? 6 : chance(0.7) ? 3 : 4, count = 1 + below(10);
        b[length++] = station;
        if (!is_request && chance(0.02)) {
            b[length++] = code | 0x80, b[length++] = 1 + below(4);
        } else if (is_request || code == 6) {
            b[length++] = code, b[length++] = below(2), b[length++] = 8 * below(30), b[length++] = 0, b[length++] = count;
        } else {
            b[length++] = code, b[length++] = 2 * count;
            for (int k = 0; k < count; k++) b[length++] = below(16), b[length++] = below(256);
        }
        uint16_t crc = 0xFFFF;
        for (int k = 0; k < length; k++) crc = crc_after(crc, b[k]);
        b[length++] = crc, b[length++] = crc >> 8;
        if (chance(0.01)) b[below(length)] ^= 1 << below(8);
        for (int k = 0; k < length && i < n; k++) in[i++] = (Input){k ? 570 + below(40) : 2000 + below(9000), b[k]};
    }
}
#endif
