/* A steam steriliser's cycle at 10 Hz: vacuum pulses, heating, a timed hold, drying, and aborts for leaks, cold and wet steam. */
#include "peer.h"

enum { IDLE, EVACUATE, PULSE, HEAT, HOLD, EXHAUST, DRY, VENT, FINISHED };
enum { NONE, DOOR, TIMEOUT, COLD, HOT, UNSATURATED };
static const uint32_t LIMITS[] = {UINT32_MAX, 900, 600, 3000, UINT32_MAX, 900, UINT32_MAX, 600, UINT32_MAX};
typedef struct { bool steam, pump, drain, air; } Valves;
typedef struct { float celsius, kpa; bool door_shut, start; } Input;
typedef struct { uint8_t stage, abort; Valves valves; bool is_locked; float exposure; } Output;
typedef struct { float hold_c; uint32_t hold_ticks; uint8_t pulses, stage, abort, pulsed, doubts; bool steam; uint32_t timer; float exposure; } State;
static const State initial = {134, 1800, 3};

/* The pressure of saturated steam, near the temperature of the hold. */
static inline float saturated(float celsius) { return 304.2f + (celsius - 134) * (8.95f + (celsius - 134) * 0.105f); }
static inline void enter(State *s, uint8_t next) { s->stage = next, s->timer = 0; }
static inline void give_up(State *s, uint8_t cause) { s->abort = cause, enter(s, EXHAUST); }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    for (size_t i = 0; i < n; i++) {
        Input x = in[i];
        Valves v = {0};
        s->timer += s->timer < UINT32_MAX;
        switch (s->stage) {
        case IDLE: if (x.start && x.door_shut) s->abort = NONE, s->pulsed = 0, s->exposure = 0, enter(s, EVACUATE); break;
        case EVACUATE: v.pump = true; if (x.kpa < 15) enter(s, s->pulsed < s->pulses ? PULSE : HEAT); break;
        case PULSE: v.steam = true; if (x.kpa > 150) s->pulsed++, enter(s, EVACUATE); break;
        case HEAT: v.steam = true; if (x.celsius > s->hold_c + 1) s->doubts = 0, enter(s, HOLD); break;
        case HOLD:
            if (x.celsius < s->hold_c + 1) s->steam = true;
            else if (x.celsius > s->hold_c + 2) s->steam = false;
            v.steam = s->steam;
            s->exposure += 0.1f * (x.celsius - 121);
            s->doubts = fabsf(x.kpa - saturated(x.celsius)) > 20 ? s->doubts + 1 : 0;
            if (x.celsius < s->hold_c) give_up(s, COLD);
            else if (x.celsius > s->hold_c + 4) give_up(s, HOT);
            else if (s->doubts > 50) give_up(s, UNSATURATED);
            else if (s->timer >= s->hold_ticks) enter(s, EXHAUST);
            break;
        case EXHAUST: v.drain = true; if (x.kpa < 115) enter(s, s->abort ? VENT : DRY); break;
        case DRY: v.pump = true; if (s->timer >= 3000) enter(s, VENT); break;
        case VENT: v.air = true; if (fabsf(x.kpa - 101) < 4) enter(s, FINISHED); break;
        default: if (!x.door_shut) enter(s, IDLE);
        }
        bool is_locked = s->stage != IDLE && s->stage != FINISHED;
        if (is_locked && !s->abort) {
            if (!x.door_shut) give_up(s, DOOR);
            else if (s->timer > LIMITS[s->stage]) give_up(s, TIMEOUT);
        }
        out[i] = (Output){s->stage, s->abort, v, is_locked, s->exposure};
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A chamber that obeys its valves, load after load. Some loads hold air, and on some the seal leaks. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o = {0};
    double kpa = 101, celsius = 40, air = 0, leak = 0;
    int open = 100;
    for (size_t i = 0; i < n; i++) {
        if (open) open--;
        else if (o.stage == FINISHED && chance(0.005)) open = 300 + below(600), air = chance(0.1) ? 30 : 0, leak = chance(0.08) ? 0.1 : 0;
        Valves v = o.valves;
        kpa += 0.002 * v.steam * (420 - kpa) + 0.008 * v.pump * (5 - kpa) + (0.006 * v.drain + 0.01 * v.air + 0.0002) * (101 - kpa) + leak * v.pump;
        celsius += 0.3 * (100 * pow(fmax(kpa - air * (kpa > 200), 1) / 101.3, 0.266) - celsius);
        in[i] = (Input){celsius + 0.08 * normal(), kpa + 0.4 * normal(), !open, chance(0.01)};
        process(&s, &in[i], 1, &o);
    }
}
#endif
