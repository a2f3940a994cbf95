/* Checks a broadcast's transport stream from its packets' first bytes: sync, continuity, the gaps between tables, and the clock's jitter. */
#include <stdlib.h>

#include "peer.h"

enum { PIDS = 8192, NULL_PID = 0x1FFF };
enum { SYNC_LOST, SYNC_BYTE, TRANSPORT, CONTINUITY, TABLE_LATE, TABLE_SCRAMBLED, CLOCK_LATE, CLOCK_JITTER };
typedef struct { uint64_t arrival; uint8_t head[12]; } Input;
typedef struct { uint64_t step; uint16_t pid; uint8_t problem; int32_t amount; } Output;
typedef struct { uint8_t counter; bool is_known, has_repeated; } Stream;
typedef struct { uint64_t table_gap; int64_t clock_gap, jitter_limit, clock; uint64_t step, table_at, clock_at; uint8_t good, bad; bool is_locked, has_clock; Stream streams[PIDS]; } State;
static const State initial = {13500000, 1080000, 14}; /* in ticks of 27 MHz */

static inline Output problem(const State *s, uint16_t pid, uint8_t kind, int64_t amount) { return (Output){s->step, pid, kind, MIN(MAX(amount, INT32_MIN), INT32_MAX)}; }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->step++) {
        const uint8_t *h = in[i].head;
        uint64_t arrival = in[i].arrival;
        if (h[0] != 0x47) {
            s->good = 0, s->bad += s->bad < UINT8_MAX;
            if (s->is_locked) out[written++] = problem(s, 0, s->bad >= 2 ? SYNC_LOST : SYNC_BYTE, 0);
            if (s->bad >= 2) s->is_locked = false;
            continue;
        }
        s->bad = 0;
        if (s->good < 5 && ++s->good == 5) s->is_locked = true;
        uint16_t pid = (h[1] << 8 | h[2]) & 0x1FFF;
        if (!s->is_locked || pid == NULL_PID) continue;
        if (h[1] & 0x80) {
            out[written++] = problem(s, pid, TRANSPORT, 0);
            continue;
        }
        uint8_t flags = (h[3] & 0x20) && h[4] ? h[5] : 0;
        if (h[3] & 0x10) {
            Stream *stream = &s->streams[pid];
            if (stream->is_known) {
                int advance = (h[3] - stream->counter) & 15;
                if (!(advance == 1 || (!advance && !stream->has_repeated) || (flags & 0x80))) out[written++] = problem(s, pid, CONTINUITY, advance);
                stream->has_repeated = !advance;
            }
            stream->counter = h[3] & 15, stream->is_known = true;
        }
        if (!pid) {
            if (h[3] >> 6) out[written++] = problem(s, pid, TABLE_SCRAMBLED, 0);
            else if (SUB(arrival, s->table_at) > s->table_gap) out[written++] = problem(s, pid, TABLE_LATE, 0);
            s->table_at = arrival;
        } else if (flags & 0x10) {
            int64_t base = (int64_t)h[6] << 25 | h[7] << 17 | h[8] << 9 | h[9] << 1 | h[10] >> 7, now = 300 * base + ((h[10] & 1) << 8 | h[11]);
            if (s->has_clock) {
                uint64_t waited = SUB(arrival, s->clock_at);
                int64_t jitter = SUB(now - s->clock, waited);
                if (now - s->clock > s->clock_gap) out[written++] = problem(s, pid, CLOCK_LATE, now - s->clock);
                else if (llabs(jitter) > s->jitter_limit) out[written++] = problem(s, pid, CLOCK_JITTER, jitter);
            }
            s->clock = now, s->clock_at = arrival, s->has_clock = true;
        }
    }
fault:
    return (Progress){i, written};
}

PEER(2, NO_FLUSH, 0)

#ifdef GENERATOR
/* One programme at 8 Mbit/s: video that carries the clock, sound, subtitles, tables and stuffing, with fades of the signal. */
static void generate(Input *in, size_t n)
{
    static const uint16_t pids[6] = {0x100, 0x101, 0x102, 0, 0x1000, NULL_PID};
    uint8_t counters[6] = {0};
    int fade = 0;
    for (size_t i = 0; i < n; i++) {
        bool has_clock = i % 160 == 7;
        int k = has_clock ? 0 : i % 530 == 20 ? 3 : i % 530 == 21 ? 4 : chance(0.82) ? 0 : chance(0.3) ? 1 : chance(0.03) ? 2 : 5;
        fade = fade ? fade - 1 : chance(0.0001) ? 30 : 0;
        counters[k] += 1 + chance(0.0002);
        uint64_t arrival = 1000 + 5076 * i, clock = arrival + 4 * normal(), base = clock / 300;
        in[i] = (Input){arrival, {fade && chance(0.3) ? 0x46 : 0x47, pids[k] >> 8 | (fade && chance(0.5)) << 7, pids[k], 0x10 | (counters[k] & 15)}};
        uint8_t *h = in[i].head, field[8] = {7, 0x10, base >> 25, base >> 17, base >> 9, base >> 1, base << 7 | 0x7E | clock % 300 >> 8, clock % 300};
        for (int b = 0; b < 8; b++) h[4 + b] = has_clock ? field[b] : below(256);
        if (has_clock) h[3] |= 0x20;
    }
}
#endif
