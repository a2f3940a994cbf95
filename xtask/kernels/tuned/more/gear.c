/* Landing gear at 50 Hz: doors and three legs in sequence, with debounced switches, time-outs and cockpit warnings. */
#include "peer.h"

enum { LEGS = 3, ALL = 7 };
enum { DOWN, OPENING_TO_RAISE, RAISING, CLOSING_UP, UP, OPENING_TO_LOWER, LOWERING, CLOSING_DOWN, JAMMED };
enum { OFF, GREEN, RED };
typedef struct { float knots, height, throttle; uint8_t down_locks, up_locks; bool doors_open, doors_shut, lever_down, on_ground; } Input;
typedef struct { uint64_t step; uint8_t phase, lamps[LEGS]; bool horn, overspeed; } Output;
typedef struct { uint8_t steady, candidate; uint32_t run; } Debounce;
typedef struct { uint16_t door_limit, leg_limit; float fastest_knots; uint64_t step; uint16_t timer; uint8_t phase, lamps[LEGS]; bool horn, overspeed; Debounce lever, down, up; } State;
static const State initial = {200, 500, 250};

static inline uint8_t debounce(Debounce *d, uint8_t x, uint32_t n)
{
    if (x != d->candidate) d->candidate = x, d->run = 0;
    if (d->run < n && ++d->run == n) d->steady = x;
    return d->steady;
}

static inline void enter(State *s, uint8_t next) { s->phase = next, s->timer = 0; }

#define WAIT(is_done, next, limit) \
    do { s->timer = ADD(s->timer, 1); if (is_done) enter(s, next); else if (s->timer > (limit)) enter(s, JAMMED); } while (0)

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->step++) {
        const Input *x = &in[i];
        bool wants_up = debounce(&s->lever, !x->lever_down, 3);
        uint8_t down = debounce(&s->down, x->down_locks, 4), up = debounce(&s->up, x->up_locks, 4), before = s->phase;
        switch (s->phase) {
        case DOWN: if (wants_up && !x->on_ground) enter(s, OPENING_TO_RAISE); break;
        case OPENING_TO_RAISE: WAIT(x->doors_open, RAISING, s->door_limit); break;
        case RAISING: if (wants_up) WAIT(up == ALL, CLOSING_UP, s->leg_limit); else enter(s, LOWERING); break;
        case CLOSING_UP: WAIT(x->doors_shut, UP, s->door_limit); break;
        case OPENING_TO_LOWER: WAIT(x->doors_open, LOWERING, s->door_limit); break;
        case LOWERING: WAIT(down == ALL, CLOSING_DOWN, s->leg_limit); break;
        case CLOSING_DOWN: WAIT(x->doors_shut, DOWN, s->door_limit); break;
        default: if (!wants_up) enter(s, OPENING_TO_LOWER);
        }
        bool changed = s->phase != before;
        for (int leg = 0; leg < LEGS; leg++) {
            uint8_t lamp = down >> leg & 1 ? GREEN : up >> leg & 1 ? OFF : RED;
            changed |= lamp != s->lamps[leg];
            s->lamps[leg] = lamp;
        }
        bool horn = down != ALL && x->height < 750 && x->throttle < 0.3f, overspeed = s->phase != UP && x->knots > s->fastest_knots;
        if (changed || horn != s->horn || overspeed != s->overspeed)
            out[written++] = (Output){s->step, s->phase, {s->lamps[0], s->lamps[1], s->lamps[2]}, horn, overspeed};
        s->horn = horn, s->overspeed = overspeed;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Circuits of about four minutes. Doors and legs obey, switches bounce, and the pilot is sometimes late with the lever. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o;
    double t = 0, length = 12000, raise = 0.15, lower = 0.8, door = 0, leg[LEGS] = {0};
    for (size_t i = 0; i < n; i++) {
        if ((t += 1 / length) >= 1) t = 0, length = 9000 + below(6000), raise = 0.12 + 0.06 * uniform(), lower = 0.72 + 0.15 * uniform();
        double air = t < 0.1 || t > 0.92 ? 0 : sin((t - 0.1) / 0.82 * M_PI);
        bool opens = s.phase == OPENING_TO_RAISE || s.phase == RAISING || s.phase == OPENING_TO_LOWER || s.phase == LOWERING;
        door = fmin(fmax(door + (opens ? 0.01 : -0.01), 0), 1);
        Input x = {130 + 170 * air + normal(), 3000 * air + 4 * normal(), t < 0.6 ? 0.85 : 0.25, 0, 0, door == 1, door == 0, t < raise || t > lower, air == 0};
        for (int k = 0; k < LEGS; k++) {
            leg[k] = fmin(fmax(leg[k] + ((s.phase == RAISING) - (s.phase == LOWERING)) * (0.003 + 0.0004 * k), 0), 1);
            x.down_locks |= (leg[k] <= 0.02 * uniform() && !chance(0.0005)) << k;
            x.up_locks |= (leg[k] >= 1 - 0.02 * uniform() && !chance(0.0005)) << k;
        }
        in[i] = x;
        process(&s, &x, 1, &o);
    }
}
#endif
