/* The protective system of a haemodialysis machine at 10 Hz: pressure windows, dialysate limits, fluid balance, and the safe state. */
#include "peer.h"

enum { PRIMING, TREATMENT, PAUSED, RINSEBACK };
enum { ARTERIAL, VENOUS, CONDUCTIVITY, TEMPERATURE, BLOOD_LEAK, AIR, BALANCE, UNSAFE, ALARMS };
enum { SETTLING = 150 };
static const uint32_t DELAY[ALARMS] = {20, 10, 50, 50, 30, 0, 100, 10};
typedef struct {
    float arterial, venous, blood_flow, conductivity, celsius, turbidity, removal, prescribed;
    uint8_t phase;
    bool air, clamped, bypassed;
} Input;
typedef struct { uint64_t tick; float value; uint8_t alarm; bool raised; } Output;
typedef struct {
    float venous_below, venous_above;
    double balance_ml, excess;
    uint64_t tick;
    uint32_t lasted[ALARMS], steady;
    float venous, centre, flow;
} State;
static const State initial = {.venous_below = 30, .venous_above = 60, .balance_ml = 100};

static inline bool is_raised(const State *s, int alarm) { return s->lasted[alarm] > DELAY[alarm]; }

static inline Output *watch(State *s, Output *out, int alarm, bool wrong, float value)
{
    bool before = is_raised(s, alarm);
    if (!wrong) s->lasted[alarm] = 0;
    else if (s->lasted[alarm] < UINT32_MAX) s->lasted[alarm]++;
    bool now = is_raised(s, alarm);
    if (now != before) *out++ = (Output){s->tick, value, alarm, now};
    return out;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    Output *o = out;
    for (i = 0; i < n; i++, s->tick++) {
        const Input *m = &in[i];
        REQUIRE(m->phase <= RINSEBACK);
        bool connected = m->phase != PRIMING, treating = m->phase == TREATMENT;

        s->venous += 0.2f * (m->venous - s->venous);
        if (fabsf(m->blood_flow - s->flow) > 15) s->flow = m->blood_flow, s->steady = 0;
        else if (s->steady < SETTLING) s->steady++, s->centre = s->venous;
        bool outside = s->steady == SETTLING && (s->venous < s->centre - s->venous_below || s->venous > s->centre + s->venous_above);
        o = watch(s, o, ARTERIAL, connected && (m->arterial < -250 || m->arterial > 50), m->arterial);
        o = watch(s, o, VENOUS, connected && (outside || s->venous > 350), s->venous);

        float compensated = m->conductivity / (1 + 0.021f * (m->celsius - 25));
        o = watch(s, o, CONDUCTIVITY, connected && fabsf(compensated - 14) > 0.7f, compensated);
        o = watch(s, o, TEMPERATURE, connected && (m->celsius < 34 || m->celsius > 40), m->celsius);
        o = watch(s, o, BLOOD_LEAK, treating && m->turbidity > 0.35f, m->turbidity);
        o = watch(s, o, AIR, connected && m->air, m->blood_flow);

        if (treating) s->excess += (double)(m->removal - m->prescribed) / 36000;
        if (!connected) s->excess = 0;
        o = watch(s, o, BALANCE, fabs(s->excess) > s->balance_ml, s->excess);

        bool bad_fluid = is_raised(s, CONDUCTIVITY) || is_raised(s, TEMPERATURE);
        bool bad_blood = is_raised(s, AIR) || is_raised(s, VENOUS) || is_raised(s, BLOOD_LEAK);
        bool stopped = m->clamped && m->blood_flow < 5;
        o = watch(s, o, UNSAFE, (bad_fluid && !m->bypassed) || (bad_blood && !stopped), m->blood_flow);
    }
fault:
    return (Progress){i, o - out};
}

PEER(ALARMS, NO_FLUSH, 0)

#ifdef GENERATOR
/* Treatments of three and a half hours, with a disturbance every ten minutes or so, and valves that are now and then late. */
static void generate(Input *in, size_t n)
{
    double set = 300, pulse = 0, bias = 0;
    int trouble = -1, age = 0, lasts = 0, late = 0, pause = 0;
    for (size_t i = 0; i < n; i++) {
        size_t t = i % 135000;
        if (!t) bias = i ? 40 : 5;
        if (chance(0.0001)) set = 250 + 25 * below(7);
        if (pause) pause--;
        else if (chance(0.00003)) pause = 600 + below(1200);
        if (trouble < 0 && chance(0.00017)) trouble = below(AIR + 1), age = 0, lasts = 100 + below(400), late = chance(0.15) ? 15 : 0;
        else if (trouble >= 0 && ++age > lasts) trouble = -1;
        int phase = t < 6000 ? PRIMING : t > 132000 ? RINSEBACK : pause ? PAUSED : TREATMENT;
        bool acted = trouble >= 0 && age > (int)DELAY[trouble] + 2 + late;
        bool clamped = acted && (trouble == AIR || trouble == VENOUS || trouble == BLOOD_LEAK);
        double flow = clamped ? 0 : phase == TREATMENT ? set : 150;
        double ripple = sin(pulse += flow * 0.002), venous = 20 + 0.42 * flow - (trouble == VENOUS ? 55 : 0);
        double celsius = (trouble == TEMPERATURE ? 40.6 : 36.5) + 0.05 * normal();
        in[i] = (Input){-0.5 * flow - (trouble == ARTERIAL ? 160 : 0) + 12 * ripple + 2 * normal(), venous + 8 * ripple + 2 * normal(),
                        flow + normal(),
                        ((trouble == CONDUCTIVITY ? 12.9 : 14) + 0.04 * normal()) * (1 + 0.021 * (celsius - 25)), celsius,
                        (trouble == BLOOD_LEAK ? 0.5 : 0.05) + 0.01 * normal(), phase == TREATMENT ? 700 + bias + 20 * normal() : 0, 700,
                        phase, trouble == AIR || (phase == PRIMING && t < 1500), clamped,
                        phase != TREATMENT || (acted && (trouble == CONDUCTIVITY || trouble == TEMPERATURE))};
    }
}
#endif
