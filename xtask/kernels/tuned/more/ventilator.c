/* A ventilator's alarms at 100 Hz: it splits the flow into breaths, measures each, and holds limits over time. */
#include "peer.h"

typedef struct { float pressure, flow, oxygen, set_oxygen; bool is_silenced; } Input;
typedef struct { uint64_t step; uint16_t active; bool sounds; float volume; } Output;
typedef struct {
    float high_pressure, low_peep, low_volume;
    uint32_t apnoea, since_high, held, slack, mixture, since_silenced, small, leaking, collapsed, weak, rapid, length;
    float inhaled, exhaled, peak, volume;
    uint64_t step;
    uint16_t by_breath, active;
    bool is_inhaling, sounds;
} State;
static const State initial = {38, 3, 300, 1500, UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};

static inline uint32_t streak(uint32_t *count, bool c) { return *count = c ? *count + (*count < UINT32_MAX) : 0; }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++, s->step++) {
        const Input *x = &in[i];
        if (!s->is_inhaling && x->flow > 60) {
            s->volume = s->exhaled;
            s->by_breath = (streak(&s->small, s->exhaled < s->low_volume) >= 3) | (streak(&s->leaking, s->exhaled < 0.75f * s->inhaled) >= 3) << 1
                           | (streak(&s->collapsed, x->pressure < s->low_peep) >= 2) << 2 | (streak(&s->weak, s->peak < 10) >= 2) << 3
                           | (streak(&s->rapid, s->length < 170) >= 5) << 4;
            s->is_inhaling = true, s->inhaled = s->exhaled = s->peak = 0, s->length = 0;
        } else if (x->flow < -60) {
            s->is_inhaling = false;
        }
        if (s->is_inhaling) s->inhaled += 0.01f * x->flow;
        else s->exhaled -= 0.01f * x->flow;
        s->peak = MAX(s->peak, x->pressure);
        s->length += s->length < UINT32_MAX;

        uint16_t now = s->by_breath;
        if (streak(&s->since_high, !(x->pressure > s->high_pressure)) < 500) now |= 1 << 5;
        if (streak(&s->held, x->pressure > 15) >= 400) now |= 1 << 6;
        if (streak(&s->slack, x->pressure < 1.5f) >= 300) now |= 1 << 7;
        if (streak(&s->mixture, fabsf(x->oxygen - x->set_oxygen) > 5) >= 3000) now |= 1 << 8;
        if (s->length > s->apnoea) now |= 1 << 9;
        bool sounds = streak(&s->since_silenced, !x->is_silenced) >= 12000 && now;
        if (now != s->active || sounds != s->sounds) out[written++] = (Output){s->step, now, sounds, s->volume};
        s->active = now, s->sounds = sounds;
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Pressure-controlled breaths into a lung with resistance and compliance, with coughs, leaks, pauses and disconnections. */
static void generate(Input *in, size_t n)
{
    double pressure = 5, volume = 0, oxygen = 40, wanted = 40, compliance = 35;
    int at = 0, length = 400, leak = 0, loose = 0, cough = 0;
    for (size_t i = 0; i < n; i++) {
        if (++at >= length) at = 0, length = chance(0.01) ? 2000 : 300 + below(150), compliance += 0.05 * (35 - compliance) + 2 * normal();
        leak = leak ? leak - 1 : chance(0.00004) ? 3000 : 0;
        loose = loose ? loose - 1 : chance(0.00002) ? 1000 : 0;
        cough = cough ? cough - 1 : chance(0.0001) ? 20 : 0;
        if (chance(0.00004)) wanted = 25 + below(50);
        oxygen += 0.0006 * (wanted - oxygen);
        pressure += 0.15 * ((loose ? 0 : at < 110 ? 20 : 5) - pressure);
        double flow = (pressure - 5 - volume / compliance) / 0.012;
        volume += 0.01 * flow;
        in[i] = (Input){pressure + (cough ? 22 : 0) + 0.2 * normal(), flow * (leak && flow < 0 ? 0.6 : 1) + 8 * normal(), oxygen + 0.3 * normal(), wanted, chance(0.00002)};
    }
}
#endif
