/* The block system of a roller coaster with three trains, scanned at 50 Hz: one train to a block, brakes, dispatch and a latched stop. */
#include "peer.h"

enum { CLEAR, BUTTON, CHANNELS, INTRUSION, PHANTOM, STALLED, OVERSPEED, RESTRAINT };
enum { BLOCKS = 7, STATION = 0, LIFT = 1 };
static const uint32_t TRANSIT[BLOCKS] = {600, 1800, 1400, 1200, 1000, 500, 500};
static const uint16_t SPEED[BLOCKS] = {250, 350, 1500, 1400, 1800, 500, 300};
typedef struct { uint16_t speed[BLOCKS]; uint8_t entry, entry_check, brake, restraints; bool gates_shut, dispatch, stop, reset; } Input;
typedef struct { uint64_t tick; uint8_t released, occupied; bool lift; uint8_t cause, block; } Output;
typedef struct { bool occupied, arrived, entering; uint32_t transit; } Block;
typedef struct {
    uint64_t tick;
    uint32_t interval, discrepancy, since_dispatch;
    Block blocks[BLOCKS];
    uint8_t cause, place, shown, shown_cause;
    bool leaving;
} State;
static const State initial = {.interval = 2000, .blocks = {[0] = {true, true}, [5] = {true, true}, [6] = {true, true}}};

static inline void trip(State *s, int why, int block)
{
    if (s->cause == CLEAR) s->cause = why, s->place = block;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->tick++) {
        const Input *p = &in[i];
        if (p->reset && !p->stop) s->cause = CLEAR, s->place = 0;
        if (p->stop) trip(s, BUTTON, 0);
        unsigned disagree = ~(p->entry ^ p->entry_check) & 0x7f;
        s->discrepancy = disagree ? ADD(s->discrepancy, 1) : 0;
        if (s->discrepancy > 3) trip(s, CHANNELS, __builtin_ctz(disagree));
        if (s->since_dispatch < UINT32_MAX) s->since_dispatch++;

        for (int b = 0; b < BLOCKS; b++) {
            Block *block = &s->blocks[b];
            bool sensed = p->entry >> b & 1;
            if (sensed && !block->entering) {
                Block *behind = &s->blocks[(b + BLOCKS - 1) % BLOCKS];
                if (block->occupied) trip(s, INTRUSION, b);
                else if (!behind->occupied) trip(s, PHANTOM, b);
                *block = (Block){.occupied = true};
                behind->occupied = false;
                if (b == LIFT) s->leaving = false, s->since_dispatch = 0;
            }
            block->entering = sensed;
            if (!block->occupied || block->arrived) continue;
            if (p->brake >> b & 1) {
                block->arrived = true;
                if (p->speed[b] > SPEED[b]) trip(s, OVERSPEED, b);
            } else if (s->cause == CLEAR && ++block->transit > TRANSIT[b]) {
                block->transit = 0;
                trip(s, STALLED, b);
            }
        }

        bool secured = p->restraints == 0xff && p->gates_shut;
        if (s->leaving && !secured) s->leaving = false, trip(s, RESTRAINT, STATION);
        if (p->dispatch && secured && s->blocks[STATION].occupied && s->blocks[STATION].arrived && s->since_dispatch >= s->interval) s->leaving = true;

        uint8_t released = 0, occupied = 0;
        for (int b = 0; b < BLOCKS; b++) {
            occupied |= s->blocks[b].occupied << b;
            if (s->cause == CLEAR && !s->blocks[(b + 1) % BLOCKS].occupied && (b != STATION || s->leaving)) released |= 1 << b;
        }
        if (released != s->shown || s->cause != s->shown_cause) {
            bool lift = s->cause == CLEAR && !(s->blocks[LIFT].arrived && s->blocks[LIFT + 1].occupied);
            out[written++] = (Output){s->tick, released, occupied, lift, s->cause, s->place};
        }
        s->shown = released, s->shown_cause = s->cause;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Three trains that obey the brakes. A few run slow or fast, a sensor's channel sticks, and the operator resets each stop. */
static void generate(Input *in, size_t n)
{
    struct { int block, age, needs, speed; } trains[3] = {{0, 300, 300, 0}, {6, 300, 300, 0}, {5, 300, 300, 0}};
    State plc = initial;
    Output command;
    int loading = 1500, stuck = 0, channel = 0, halted = 0;
    for (size_t i = 0; i < n; i++) {
        Input p = {.restraints = 0xff, .gates_shut = true};
        for (int k = 0; k < 3; k++) {
            __auto_type t = &trains[k];
            bool released = plc.shown >> t->block & 1;
            if (t->age < t->needs || released) t->age++;
            if (t->age > t->needs + 60) {
                t->block = (t->block + 1) % BLOCKS, t->age = 0;
                t->needs = TRANSIT[t->block] * (chance(0.005) ? 1.1 : 0.7 + 0.03 * normal());
                t->speed = SPEED[t->block] * (0.85 + 0.055 * normal());
                if (t->block == STATION) loading = t->needs + 1200 + exponential(600);
            }
            if (t->age < 25) p.entry |= 1 << t->block;
            if (t->age >= t->needs - 5) p.brake |= 1 << t->block, p.speed[t->block] = t->age < t->needs || released ? t->speed + below(5) : 0;
            if (t->block != STATION || t->age < t->needs) continue;
            p.dispatch = !loading;
            if (loading) p.restraints = loading > 800 ? 0 : 0xff >> loading / 100, p.gates_shut = loading < 500;
            else if (chance(0.0003)) p.restraints ^= 1 << below(8);
        }
        if (loading) loading--;
        if (stuck) stuck--;
        else if (chance(0.0002)) stuck = chance(0.1) ? 20 : 1, channel = below(BLOCKS);
        p.entry_check = (~p.entry ^ (stuck ? 1 << channel : 0)) & 0x7f;
        p.stop = chance(0.00001);
        halted = plc.cause == CLEAR ? 0 : halted + 1;
        p.reset = halted > 750;
        in[i] = p;
        process(&plc, &p, 1, &command);
    }
}
#endif
