/* A lift's controller at 10 Hz: it collects calls, sweeps up and down, and works the doors. */
#include "peer.h"

enum { FLOORS = 12, TRAVEL = 18 };
enum { IDLE, MOVING, OPENING, OPEN, CLOSING, STOPPED };
typedef struct { uint16_t buttons, load_kg; bool is_blocked, alarm; } Input;
typedef struct { uint8_t mode, floor; bool is_going_up; uint16_t lamps; bool buzzer; uint32_t trips; } Output;
typedef struct { uint32_t dwell, ticks, trips, blocked; uint16_t capacity_kg, calls; uint8_t mode, floor; bool is_going_up, had_alarm; } State;
static const State initial = {.dwell = 30, .capacity_kg = 630};

static inline void enter(State *s, uint8_t mode) { s->mode = mode, s->ticks = 0; }
static inline bool is_called(const State *s) { return s->calls >> s->floor & 1; }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        s->calls |= x->buttons & ((1 << FLOORS) - 1);
        s->ticks += s->ticks < UINT32_MAX;
        s->blocked = x->is_blocked ? s->blocked + (s->blocked < UINT32_MAX) : 0;
        bool is_heavy = x->load_kg > s->capacity_kg, is_nudging = s->blocked > 100;
        if (x->alarm && !s->had_alarm) enter(s, STOPPED);
        s->had_alarm = x->alarm;
        switch (s->mode) {
        case IDLE:
            if (is_called(s)) {
                enter(s, OPENING);
            } else if (s->calls) {
                s->is_going_up = s->is_going_up ? s->calls >> s->floor >> 1 != 0 : !(s->calls & ((1 << s->floor) - 1));
                s->trips = ADD(s->trips, 1);
                enter(s, MOVING);
            }
            break;
        case MOVING:
            if (s->ticks < TRAVEL) break;
            s->floor += s->is_going_up ? 1 : -1;
            enter(s, is_called(s) ? OPENING : MOVING);
            break;
        case OPENING:
            if (s->ticks >= 12) enter(s, OPEN);
            break;
        case OPEN:
            s->calls &= ~(1 << s->floor);
            if (is_heavy || (x->is_blocked && !is_nudging)) s->ticks = 0;
            else if (s->ticks >= s->dwell) enter(s, CLOSING);
            break;
        case CLOSING:
            if ((x->is_blocked && !is_nudging) || is_called(s)) enter(s, OPENING);
            else if (s->ticks >= 15) enter(s, IDLE);
            break;
        default:
            if (!x->alarm && s->ticks >= 50) enter(s, IDLE);
        }
        out[i] = (Output){s->mode, s->floor, s->is_going_up, s->calls, is_nudging || (is_heavy && s->mode == OPEN), s->trips};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* An office: a call every fifteen seconds, most of them low down, people in the doorway, and a rare alarm. */
static void generate(Input *in, size_t n)
{
    int blocked = 0, alarm = 0, load = 0;
    for (size_t i = 0; i < n; i++) {
        blocked = blocked ? blocked - 1 : chance(0.004) ? exponential(25) : 0;
        alarm = alarm ? alarm - 1 : chance(0.0001) ? 20 : 0;
        if (chance(0.01)) load = 75 * below(10);
        in[i] = (Input){chance(0.007) ? 1 << zipf(FLOORS) : 0, load + below(5), blocked > 0, alarm > 0};
    }
}
#endif
