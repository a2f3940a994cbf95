/* The safety requirements of an infusion pump at 10 Hz. It reports each change of the set that fails. */
#include "peer.h"

enum { STOPPED, PRIMING, RUNNING, BOLUS, KEEP_OPEN };
typedef struct { float set_rate, flow, kpa, volts; uint16_t air_ul; uint8_t mode; bool door_open, button, alarm, on_mains; } Input;
typedef struct { uint64_t step; uint16_t failing, fresh; } Output;
typedef struct {
    float most_rate, occlusion_kpa;
    uint32_t lockout, since_asked, since_bolus, since_air, since_open, since_silent, off_rate, blocked, flat, dripping, in_bolus, air;
    uint64_t step;
    uint16_t failing;
    bool was_bolus, primed;
} State;
static const State initial = {500, 70, 3000, UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};

static inline uint32_t streak(uint32_t *count, bool c) { return *count = c ? *count + (*count < UINT32_MAX) : 0; }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->step++) {
        const Input *x = &in[i];
        bool is_bolus = x->mode == BOLUS, delivers = x->mode >= RUNNING, began = is_bolus && !s->was_bolus;
        bool was_asked = streak(&s->since_asked, !x->button) < 5;
        bool is_locked = streak(&s->since_bolus, is_bolus || !s->was_bolus) < s->lockout;
        bool was_shut = streak(&s->since_open, !x->door_open) >= 10, has_rung = streak(&s->since_silent, x->alarm) >= 20;
        s->was_bolus = is_bolus;
        s->primed = x->mode == PRIMING || (s->primed && !x->door_open);
        s->air = ADD(s->air - s->air / 512, x->air_ul);
        bool had_air = streak(&s->since_air, !(delivers && (x->air_ul > 50 || s->air > 1000))) < 30;
        bool is_off = x->mode == RUNNING && fabsf(x->flow - x->set_rate) > 0.1f * x->set_rate + 0.5f;

        uint16_t now = !(x->set_rate <= s->most_rate);
        now |= (streak(&s->off_rate, is_off) >= 100 && !x->alarm) << 1;
        now |= (streak(&s->blocked, x->kpa > s->occlusion_kpa) >= 30 && !x->alarm) << 2;
        now |= (streak(&s->flat, !x->on_mains && x->volts < 6.6f) >= 50 && !x->alarm) << 3;
        now |= (streak(&s->dripping, x->mode == STOPPED && x->flow > 1) >= 20) << 4;
        now |= (streak(&s->in_bolus, is_bolus) > 300) << 5;
        now |= (began && !was_asked) << 6;
        now |= (began && is_locked) << 7;
        now |= (delivers && !was_shut) << 8;
        now |= (delivers && !s->primed) << 9;
        now |= (had_air && !x->alarm && delivers) << 10;
        now |= (has_rung && is_bolus) << 11;
        now |= (x->mode == KEEP_OPEN && !(x->flow < 5)) << 12;
        if (now != s->failing) out[written++] = (Output){s->step, now, now & ~s->failing};
        s->failing = now;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Bags are loaded, primed and run, with boluses on demand, kinked lines, bubbles and spells on the battery. */
static void generate(Input *in, size_t n)
{
    int mode = STOPPED, left = 200, bolus = 0, kink = 0, late = 0;
    double rate = 100, flow = 0, kpa = 20, volts = 8.2;
    bool on_mains = true;
    for (size_t i = 0; i < n; i++) {
        if (!--left) {
            mode = mode == STOPPED ? (chance(0.9) ? PRIMING : RUNNING) : mode == PRIMING ? RUNNING : mode == RUNNING ? KEEP_OPEN : STOPPED;
            left = mode == RUNNING ? 5000 + below(15000) : 150 + below(400);
            if (mode == RUNNING) rate = lognormal(120, 0.7);
        }
        bool button = mode == RUNNING && chance(0.0004);
        bolus = mode != RUNNING ? 0 : bolus ? bolus - 1 : button ? 150 + below(170) : 0;
        if (kink) kink--, late--;
        else if (chance(0.0002)) kink = 100 + below(300), late = 40 + below(80);
        if (chance(0.0002)) on_mains = !on_mains;
        volts = on_mains ? fmin(volts + 0.001, 8.2) : fmax(volts - 0.0002, 6.2);
        flow += 0.25 * ((kink || mode == STOPPED ? 0 : bolus || mode == PRIMING ? 600 : mode == RUNNING ? rate : 2) - flow);
        kpa += 0.03 * ((kink ? 110 : 20) - kpa);
        in[i] = (Input){rate, flow * (1 + 0.03 * normal()), kpa + normal(), volts + 0.02 * normal(), chance(0.002) ? exponential(20) : 0,
                        bolus ? BOLUS : mode, mode == STOPPED && left > 60, button, (kink && late < 0) || volts < 6.5, on_mains};
    }
}
#endif
