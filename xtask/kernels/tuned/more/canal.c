/* The interlock of a canal lock, scanned ten times a second: gates, sluices and traffic lights, with a watch on each movement. */
#include "peer.h"

enum { UPPER, LOWER };
enum { OPEN, CLOSING, LEVELLING, OPENING, HALTED };
enum { CLEAR, EMERGENCY, BOTH_OPEN, SWITCHES, GATE_SLOW, LEVEL_SLOW, SURGE };
typedef struct { bool closed, open, obstructed, call; } Gate;
typedef struct { uint8_t sluice[2]; int8_t motor[2]; bool green[2]; } Commands;
typedef struct { int32_t reach_mm[2], chamber_mm; Gate gates[2]; bool emergency, reset; } Input;
typedef struct { uint64_t step; uint8_t sluice[2]; int8_t motor[2]; bool green[2]; uint8_t stage, alarm; } Output;
typedef struct {
    int32_t level_mm, last_mm;
    uint32_t gate_scans, level_scans, timer, even;
    uint64_t step;
    uint8_t stage, end, alarm;
    bool has_last, called[2];
    Commands sent;
} State;
static const State initial = {.level_mm = 40, .gate_scans = 600, .level_scans = 4000, .end = LOWER};

static inline void enter(State *s, uint8_t stage) { s->stage = stage, s->timer = 0, s->even = 0; }
static inline void halt(State *s, uint8_t why)
{
    if (s->stage != HALTED) s->alarm = why;
    enter(s, HALTED);
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->step++) {
        const Input *x = &in[i];
        uint8_t before = s->stage;
        if (s->timer < UINT32_MAX) s->timer++;
        for (int e = 0; e < 2; e++) {
            if (x->gates[e].call) s->called[e] = true;
            if (x->gates[e].closed && x->gates[e].open) halt(s, SWITCHES);
        }
        if (x->emergency) halt(s, EMERGENCY);
        if (!x->gates[UPPER].closed && !x->gates[LOWER].closed) halt(s, BOTH_OPEN);
        int32_t rise = s->has_last ? SUB(x->chamber_mm, s->last_mm) : 0;
        REQUIRE(rise != INT32_MIN);
        if (__builtin_abs(rise) > 60) halt(s, SURGE);
        s->last_mm = x->chamber_mm, s->has_last = true;

        int end = s->end, other = !end;
        const Gate *gate = &x->gates[end];
        int32_t head = SUB(x->reach_mm[end], x->chamber_mm);
        REQUIRE(head != INT32_MIN);
        head = __builtin_abs(head);
        Commands now = {0};
        switch (s->stage) {
        case OPEN:
            s->called[end] = false;
            now.green[end] = gate->open && !s->called[other];
            if (s->called[other] && s->timer > 300 && !gate->obstructed) enter(s, CLOSING);
            break;
        case CLOSING:
            if (gate->closed) s->end = other, enter(s, LEVELLING);
            else if (gate->obstructed) enter(s, OPENING);
            else if (s->timer > s->gate_scans) halt(s, GATE_SLOW);
            else now.motor[end] = -1;
            break;
        case LEVELLING:
            s->even = head <= s->level_mm ? s->even + 1 : 0;
            if (s->even >= 30) enter(s, OPENING);
            else if (s->timer > s->level_scans) halt(s, LEVEL_SLOW);
            else if (x->gates[other].closed) now.sluice[end] = MIN(10 + s->timer / 50 * 10, 100);
            break;
        case OPENING:
            if (gate->open) enter(s, OPEN);
            else if (s->timer > s->gate_scans) halt(s, GATE_SLOW);
            else if (head <= MUL(s->level_mm, 2)) now.motor[end] = 1;
            break;
        default:
            if (x->reset && s->timer > 20) s->alarm = CLEAR, enter(s, gate->closed ? LEVELLING : OPENING);
        }
        if (memcmp(&now, &s->sent, sizeof now) || s->stage != before)
            out[written++] = (Output){s->step, {now.sluice[UPPER], now.sluice[LOWER]}, {now.motor[UPPER], now.motor[LOWER]},
                                      {now.green[UPPER], now.green[LOWER]}, s->stage, s->alarm};
        s->sent = now;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A lock with a rise of three metres that obeys the interlock. Boats call and cross the gates; a stop or a bad switch is rare. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    double reach[2] = {5000, 2000}, chamber = 2000;
    int travel[2] = {0, 300}, crossing[2] = {0};
    for (size_t i = 0; i < n; i++) {
        Input x = {.emergency = chance(2e-5), .reset = s.stage == HALTED && chance(0.01)};
        for (int e = 0; e < 2; e++) {
            travel[e] = MAX(0, MIN(300, travel[e] + s.sent.motor[e]));
            double head = reach[e] - chamber, flow = 0.0009 * (travel[e] ? 100 : s.sent.sluice[e]) * sqrt(fabs(head));
            chamber += copysign(fmin(flow, fabs(head)), head);
            if (crossing[e]) crossing[e]--;
            else if (travel[e] > 200 && chance(0.001)) crossing[e] = 60 + below(100);
            x.reach_mm[e] = reach[e] + 6 * normal();
            x.gates[e] = (Gate){travel[e] == 0, travel[e] == 300 || chance(1e-5), crossing[e] > 0, chance(0.0008)};
        }
        x.chamber_mm = chamber + 5 * normal();
        in[i] = x;
        Output ignored;
        process(&s, &x, 1, &ignored);
    }
}
#endif
