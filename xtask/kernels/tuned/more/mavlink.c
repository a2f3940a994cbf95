/* A MAVLink receiver, byte by byte: framing, the checksum with each message's seed, lost packets, and three messages decoded. */
#include "peer.h"

enum { LONGEST = 64 };
enum { IDLE, LENGTH, SEQUENCE, SYSTEM, COMPONENT, ID, PAYLOAD, LOW, HIGH };
static const uint8_t SEEDS[256] = {[0] = 50, [1] = 124, [24] = 24, [30] = 39, [33] = 104, [74] = 20};
typedef struct { uint8_t byte; } Input;
typedef struct { uint8_t system, id; int32_t value; uint32_t lost, corrupt; } Output;
typedef struct { uint8_t phase, length, sequence, system, id, filled; uint16_t crc; uint32_t lost, corrupt; uint8_t payload[LONGEST], expected[256]; bool is_known[256]; } State;
static const State initial = {0};

static inline uint16_t crc_after(uint16_t crc, uint8_t byte)
{
    uint8_t mixed = byte ^ crc;
    mixed ^= mixed << 4;
    return crc >> 8 ^ mixed << 8 ^ mixed << 3 ^ mixed >> 4;
}

static inline int32_t word_at(const uint8_t *bytes)
{
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline void reject(State *s) { s->corrupt += s->corrupt < UINT32_MAX, s->phase = IDLE; }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        uint8_t byte = in[i].byte;
        if (s->phase != IDLE && s->phase < LOW) s->crc = crc_after(s->crc, byte);
        switch (s->phase) {
        case IDLE: if (byte == 0xFE) s->crc = 0xFFFF, s->phase = LENGTH; break;
        case LENGTH: if (!byte || byte > LONGEST) reject(s); else s->length = byte, s->phase = SEQUENCE; break;
        case SEQUENCE: s->sequence = byte, s->phase = SYSTEM; break;
        case SYSTEM: s->system = byte, s->phase = COMPONENT; break;
        case COMPONENT: s->phase = ID; break;
        case ID: s->id = byte, s->filled = 0, s->phase = PAYLOAD; break;
        case PAYLOAD:
            s->payload[s->filled++] = byte;
            if (s->filled == s->length) s->phase = LOW;
            break;
        case LOW:
            s->crc = crc_after(s->crc, SEEDS[s->id]);
            if (byte == (s->crc & 0xFF)) s->phase = HIGH; else reject(s);
            break;
        default:
            if (byte != s->crc >> 8) {
                reject(s);
                break;
            }
            if (s->is_known[s->system]) s->lost = MIN((uint64_t)s->lost + (uint8_t)(s->sequence - s->expected[s->system]), UINT32_MAX);
            s->expected[s->system] = s->sequence + 1, s->is_known[s->system] = true, s->phase = IDLE;
            if (s->id <= 1 || s->id == 33) {
                int32_t value = s->id == 1 ? word_at(s->payload + 14) & 0xFFFF : word_at(s->payload + (s->id ? 16 : 0));
                out[written++] = (Output){s->system, s->id, value, s->lost, s->corrupt};
            }
        }
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Three vehicles' telemetry, mostly attitudes and positions, over a radio that drops and spoils a few packets. */
static void generate(Input *in, size_t n)
{
    static const uint8_t kinds[12][2] = {{30, 28}, {33, 28}, {30, 28}, {74, 20}, {30, 28}, {24, 30}, {30, 28}, {33, 28}, {1, 31}, {30, 28}, {74, 20}, {0, 9}};
    unsigned sent[3] = {0};
    for (size_t i = 0; i < n;) {
        int system = below(3), length = 6;
        const uint8_t *kind = kinds[sent[system] % 12];
        uint8_t b[LONGEST] = {0xFE, kind[1], sent[system]++, system + 1, 1, kind[0]};
        for (int k = 0; k < kind[1]; k++) b[length++] = k % 4 == 3 ? below(2) : below(256);
        uint16_t crc = 0xFFFF;
        for (int k = 1; k < length; k++) crc = crc_after(crc, b[k]);
        crc = crc_after(crc, SEEDS[kind[0]]);
        b[length++] = crc, b[length++] = crc >> 8;
        if (chance(0.01)) b[below(length)] ^= 1 << below(8);
        if (chance(0.01)) length = below(length);
        for (int k = 0; k < length && i < n; k++) in[i++].byte = b[k];
    }
}
#endif
