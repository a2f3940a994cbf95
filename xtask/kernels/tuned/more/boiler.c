/* A heating plant each second: a weather curve sets the flow's target, a PID sets the burner, and limits lock it out. */
#include "peer.h"

enum { NONE, OVERHEAT, PRESSURE, FLAME };
typedef struct { float outside, room, flow, back, bar; bool has_flame, reset; } Input;
typedef struct { float power, pump, target; uint8_t trip; } Output;
typedef struct {
    float comfort, kp, ki, kd, low, high, pump, weather, integral, measured;
    uint32_t hot, flat, dark;
    uint8_t trip;
    bool has_weather, has_measured, is_firing;
} State;
static const State initial = {21, 0.06f, 0.0008f, 0.1f, 0, 1, 0.5f};
static const float OUTSIDE[] = {-20, -10, 0, 10, 20}, FLOW[] = {75, 66, 55, 42, 25}, LEAST_POWER = 0.15f;

static inline float clamp(float x, float low, float high) { return MIN(MAX(x, low), high); }
static inline uint32_t streak(uint32_t *n, bool c) { return *n = c ? *n + (*n < UINT32_MAX) : 0; }

static inline float regulate(State *s, float target, float measured)
{
    float error = target - measured, slope = s->has_measured ? measured - s->measured : 0;
    s->measured = measured, s->has_measured = true;
    float growth = s->ki * error, wanted = s->kp * error - s->kd * slope + (s->integral + growth);
    if (!((wanted > s->high && growth > 0) || (wanted < s->low && growth < 0))) s->integral += growth;
    return clamp(wanted, s->low, s->high);
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        bool is_hot = streak(&s->hot, x->flow > 88) >= 3, is_flat = streak(&s->flat, x->bar < 0.8f || x->bar > 2.8f) >= 10;
        bool is_dark = streak(&s->dark, !x->has_flame) >= 20;
        if (is_hot) s->trip = OVERHEAT;
        else if (is_flat) s->trip = PRESSURE;
        else if (is_dark) s->trip = FLAME;
        else if (x->reset) s->trip = NONE;

        s->weather = s->has_weather ? s->weather + 0.002f * (x->outside - s->weather) : x->outside;
        s->has_weather = true;
        REQUIRE(!isnan(s->weather));
        float outside = clamp(s->weather, OUTSIDE[0], OUTSIDE[4]);
        int k = MIN((int)((outside - OUTSIDE[0]) / 10), 3);
        float curve = FLOW[k] + (FLOW[k + 1] - FLOW[k]) * (outside - OUTSIDE[k]) / 10;
        float target = clamp(curve + 3 * (s->comfort - x->room), 20, 80), demand = regulate(s, target, x->flow);
        if (demand > LEAST_POWER) s->is_firing = true;
        else if (demand < 0.05f) s->is_firing = false;
        s->pump = clamp(s->pump + 0.002f * (x->flow - x->back - 15), 0.2f, 1);
        if (s->trip != NONE) {
            s->integral = 0, s->has_measured = false;
            out[i] = (Output){0, 1, target, s->trip};
        } else {
            out[i] = (Output){s->is_firing ? MAX(demand, LEAST_POWER) : 0, s->pump, target, NONE};
        }
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Winter days, with the plant in the loop, and now and then a flame that fails until someone resets it. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output command = {0};
    double flow = 45, room = 20;
    int dark = 0;
    for (size_t i = 0; i < n; i++) {
        double outside = 2 + 7 * sin(i * 7.27e-5);
        flow += 0.25 * command.power - 0.004 * (flow - room);
        room += 0.00002 * (flow - room) - 0.00003 * (room - outside);
        dark = dark ? dark - 1 : chance(0.0002) ? below(40) : 0;
        in[i] = (Input){outside + 0.2 * normal(), room + 0.02 * normal(), flow + 0.1 * normal(),
                        flow - (flow - room) * (0.6 - 0.3 * command.pump), 1.6 + 0.03 * normal(), !dark, chance(0.01)};
        process(&s, &in[i], 1, &command);
    }
}
#endif
