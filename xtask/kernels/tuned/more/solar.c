/* A solar charger at 100 Hz, in integers: it tracks the panel's best point, and takes a battery through its stages. */
#include "peer.h"

enum { FULL_DUTY = 4000, AVERAGED = 8 };
enum { NIGHT, BULK, ABSORB, FLOAT };
typedef struct { uint16_t panel_mv, panel_ma, battery_mv; int16_t battery_ma; int8_t celsius; } Input;
typedef struct { uint16_t duty; uint8_t stage; uint32_t milliwatts; bool is_limited; } Output;
typedef struct { uint32_t sum, last; int32_t stride; uint8_t count; } Tracker;
typedef struct { int32_t absorb_mv, float_mv, most_ma, duty; Tracker tracker; uint32_t absorbed, run; uint8_t stage; bool is_day, seems_day; } State;
static const State initial = {14400, 13600, 20000};

static inline int32_t track(Tracker *t, uint32_t milliwatts)
{
    t->sum += milliwatts;
    if (++t->count < AVERAGED) return 0;
    int32_t size = MAX(t->sum, t->last) - MIN(t->sum, t->last) > t->last / 32 ? 24 : 8;
    *t = (Tracker){.last = t->sum, .stride = (t->sum >= t->last) == (t->stride > 0) ? size : -size};
    return t->stride;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        int32_t battery = x->battery_mv, current = x->battery_ma, correction = (25 - x->celsius) * 24;
        int32_t target = ADD(correction, s->stage == FLOAT ? s->float_mv : s->absorb_mv);
        uint32_t milliwatts = (uint32_t)x->panel_mv * x->panel_ma / 1000;
        bool is_bright = x->panel_mv > battery + 1000;
        s->run = is_bright == s->seems_day ? s->run + (s->run < UINT32_MAX) : 1, s->seems_day = is_bright;
        if (s->run >= 50) s->is_day = is_bright;
        if (!s->is_day) {
            s->stage = NIGHT;
        } else if (s->stage == NIGHT) {
            s->stage = BULK, s->duty = FULL_DUTY * 3 / 4, s->tracker = (Tracker){.stride = 8};
        } else if (s->stage == BULK) {
            if (battery >= target) s->stage = ABSORB, s->absorbed = 0;
        } else if (s->stage == ABSORB) {
            if (++s->absorbed > 6000 || (current < 500 && battery >= target)) s->stage = FLOAT;
        } else if (battery < SUB(target, 900)) {
            s->stage = BULK;
        }
        int32_t over_mv = SUB(battery, target), over_ma = SUB(current, s->most_ma) / 8, excess = MAX(over_mv, over_ma);
        if (s->stage == NIGHT) s->duty = 0;
        else if (excess > 0) s->duty -= 1 + excess / 16;
        else s->duty += track(&s->tracker, milliwatts);
        s->duty = MIN(MAX(s->duty, 0), FULL_DUTY);
        out[i] = (Output){s->duty, s->stage, milliwatts, excess > 0};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Short days with passing clouds, with the panel, the battery and a load in the loop. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output command = {0};
    double charge = 0.5, cloud = 1;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.002)) cloud = chance(0.6) ? 1 : 0.3 + 0.5 * uniform();
        double sun = fmax(sin(i * 2e-4) + 0.5, 0) / 1.5 * cloud, open = sun > 0.01 ? 21.5 + log(sun) : 3, rest = 12.2 + 2 * charge;
        double volts = command.duty ? fmin(rest * FULL_DUTY / command.duty, open) : open;
        double amps = 14 * sun * (1 - exp((volts - open) / 1.3)), net = volts * amps / rest - 3;
        charge = fmin(fmax(charge + net * 1.5e-5, 0), 1);
        in[i] = (Input){1000 * volts + below(20), 1000 * amps + below(20), 1000 * (rest + 0.04 * net) + below(8), 1000 * net, 18 + 10 * sun};
        process(&s, &in[i], 1, &command);
    }
}
#endif
