/* A car's charging point at 100 Hz: the pilot's states, the contactor, a current limit that follows heat and the house, and faults. */
#include "peer.h"

enum { ABSENT, PLUGGED, READY, SHORTED };
enum { IDLE, WAITING, CLOSING, CHARGING, OPENING, FAULTED };
enum { NONE, PILOT, LEAK, OVERCURRENT, HEAT, WELDED };
typedef struct { int16_t pilot_mv, car_da, house_da; uint8_t leak_ma; int8_t plug_c; bool is_closed, is_allowed; } Input;
typedef struct { uint8_t phase, fault; uint16_t duty; bool closes; uint32_t watt_hours; } Output;
typedef struct { int32_t rated_da, fuse_da, offered; uint32_t run, timer, over; uint64_t charge; uint8_t pilot, candidate, phase, fault; } State;
static const State initial = {320, 500};

static inline void enter(State *s, uint8_t next) { s->phase = next, s->timer = 0; }
static inline void fail(State *s, uint8_t cause) { s->fault = cause, enter(s, FAULTED); }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        uint8_t seen = x->pilot_mv >= 10500 ? ABSENT : x->pilot_mv >= 7500 ? PLUGGED : x->pilot_mv >= 4500 ? READY : SHORTED;
        if (seen != s->candidate) s->candidate = seen, s->run = 0;
        if (s->run < 5 && ++s->run == 5) s->pilot = seen;
        int32_t spare = SUB(s->fuse_da, x->house_da), cool = SUB(s->rated_da, 10 * MAX(x->plug_c - 60, 0)), raised = ADD(s->offered, 1);
        s->offered = MAX(MIN(MIN(spare, cool), raised), 0);
        bool may_charge = x->is_allowed && s->offered >= 60;
        s->timer += s->timer < UINT32_MAX;
        switch (s->phase) {
        case IDLE: if (s->pilot != ABSENT) s->charge = 0, enter(s, WAITING); break;
        case WAITING:
            if (s->pilot == ABSENT) enter(s, IDLE);
            else if (s->pilot == SHORTED) fail(s, PILOT);
            else if (s->pilot == READY && may_charge) enter(s, CLOSING);
            break;
        case CLOSING: if (x->is_closed) s->over = 0, enter(s, CHARGING); break;
        case CHARGING:
            s->charge += MAX(x->car_da, 0);
            s->over = x->car_da - 20 > s->offered ? s->over + 1 : 0;
            if (x->leak_ma >= 30) fail(s, LEAK);
            else if (s->over > 500) fail(s, OVERCURRENT);
            else if (x->plug_c > 85) fail(s, HEAT);
            else if (s->pilot != READY || !may_charge) enter(s, OPENING);
            break;
        case OPENING: if (!x->is_closed) enter(s, WAITING); else if (s->timer > 20) fail(s, WELDED); break;
        default: if (s->pilot == ABSENT && s->timer > 500) s->fault = NONE, enter(s, IDLE);
        }
        int32_t duty = s->phase == FAULTED ? 0 : s->phase == IDLE || !may_charge ? 1000 : MUL(s->offered, 10) / 6;
        uint64_t watt_hours = s->charge / 15652;
        REQUIRE(duty <= UINT16_MAX && watt_hours <= UINT32_MAX);
        out[i] = (Output){s->phase, s->fault, duty, s->phase == CLOSING || s->phase == CHARGING, watt_hours};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Short visits by cars that draw what is offered, in a house whose loads switch, with a plug that warms. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o = {0};
    int left = 500, length = 500, contact = 0;
    bool is_present = false;
    double house = 80, car = 0, plug = 25, contact_loss = 1;
    for (size_t i = 0; i < n; i++) {
        if (!--left) is_present = !is_present, length = left = is_present ? 8000 + below(20000) : 1000 + below(4000), contact_loss = lognormal(1, 0.4);
        if (chance(0.0004)) house = lognormal(120, 0.7);
        bool wants = is_present && length - left > 200 && left > 400;
        contact = o.closes ? MIN(contact + 1, 6) : MAX(contact - 1, 0);
        car += 0.02 * ((contact > 3 && wants && o.duty < 1000 ? 0.58 * o.duty : 0) - car);
        plug += 0.0003 * (25 + car * car * 0.00035 * contact_loss - plug);
        in[i] = (Input){(wants ? 6000 : is_present ? 9000 : 12000) + (chance(0.001) ? 2000 : 120) * normal(), car + normal(), house + 2 * normal(),
                        chance(0.00001) ? 45 : below(4), plug, contact > 3, length - left > 400};
        process(&s, &in[i], 1, &o);
    }
}
#endif
