/* Chlorine dosing at a waterworks, once a second and in integers: flow pacing, a Smith predictor, two pumps and the contact time. */
#include "peer.h"

enum { DEAD_TIME = 90, LITRES = 900000 };
static const int32_t PH[5] = {650, 700, 750, 800, 850};    /* in hundredths */
static const int32_t ACTIVE[5] = {900, 750, 490, 230, 90}; /* the share of hypochlorous acid at each, in thousandths */
typedef struct { int32_t litres_per_second, residual, ph; bool analyser_ok, pump_ok[2]; } Input;
typedef struct { int32_t contact, dose; uint16_t strokes[2]; uint8_t alarms; } Output;
typedef struct {
    int32_t target, least_contact, dose, flow, measured, model, past[DEAD_TIME], integral;
    uint32_t next, low, seconds;
    uint8_t duty;
} State;
static const State initial = {.target = 800, .least_contact = 9000, .dose = 1200};

static inline int32_t clamp(int32_t x, int32_t low, int32_t high) { return MIN(MAX(x, low), high); }
static inline int32_t active(int32_t ph)
{
    int32_t x = clamp(ph, PH[0], PH[4] - 1), k = (x - PH[0]) / 50;
    return ACTIVE[k] + (ACTIVE[k + 1] - ACTIVE[k]) * (x - PH[k]) / 50;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *w = &in[i];
        int32_t flow = MUL(w->litres_per_second, 16); /* flow, model and measured are in sixteenths */
        s->flow += SUB(flow, s->flow) / 8;
        s->model += (16 * s->dose - s->model) / 32;
        if (w->analyser_ok) {
            int32_t residual = MUL(w->residual, 16);
            s->measured += SUB(residual, s->measured) / 4;
        }
        int32_t sum = ADD(s->measured, s->model), predicted = SUB(sum, s->past[s->next]) / 16;
        s->past[s->next] = s->model;
        s->next = (s->next + 1) % DEAD_TIME;

        bool flowing = s->flow > 16 * 20;
        if (flowing && w->analyser_ok) {
            int32_t error = SUB(s->target, predicted);
            s->integral = clamp(ADD(s->integral, error), -64000, 192000);
            s->dose = clamp(1200 + error / 2 + s->integral / 64, 200, 4000);
        }

        int32_t contact = 0, left = 0;
        if (flowing) {
            int32_t acid = MUL(s->measured / 16, active(w->ph)) / 1000;
            contact = MUL(acid, LITRES * 16 / s->flow) / 60;
            left = MUL(s->dose, s->flow / 16) / 4000;
        }
        s->low = flowing && contact < s->least_contact ? ADD(s->low, 1) : 0;
        Output o = {contact, s->dose};
        if (s->low > 120) o.alarms |= 1;
        if (s->measured > 16 * 2000) o.alarms |= 2;
        if (!w->analyser_ok) o.alarms |= 4;

        s->seconds = ADD(s->seconds, 1);
        if ((s->seconds >= 28800 || !w->pump_ok[s->duty]) && w->pump_ok[1 - s->duty]) s->duty = 1 - s->duty, s->seconds = 0;
        for (int k = 0; k < 2; k++) {
            int pump = s->duty ^ k;
            if (w->pump_ok[pump]) {
                o.strokes[pump] = MIN(left, 180);
                left -= o.strokes[pump];
            }
        }
        if (left > 0) o.alarms |= 8;
        out[i] = o;
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A works under the controller: a daily swing of flow, a wandering demand for chlorine, and rare stops, calibrations and pump faults. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o = {0};
    double pipe[DEAD_TIME] = {0}, residual = 0, demand = 0, ph = 0;
    bool running = true, analyser = true, pump[2] = {true, true};
    for (size_t i = 0; i < n; i++) {
        if (chance(running ? 2e-5 : 1e-3)) running = !running;
        if (chance(analyser ? 5e-5 : 4e-3)) analyser = !analyser;
        for (int p = 0; p < 2; p++)
            if (chance(pump[p] ? 2e-5 : 1e-3)) pump[p] = !pump[p];
        demand = 0.9995 * demand + 4 * normal();
        ph = 0.9998 * ph + 0.35 * normal();
        double flow = running ? 420 + 150 * sin(i * 7.272e-5) + 6 * normal() : 0;
        if (running) {
            residual += (fmax(0, pipe[i % DEAD_TIME] - 550 - demand) - residual) / 30;
            pipe[i % DEAD_TIME] = 4000.0 * (o.strokes[0] + o.strokes[1]) / flow;
        }
        in[i] = (Input){flow, analyser ? fmax(0, residual + 10 * normal()) : 0, 725 + ph + normal(), analyser, {pump[0], pump[1]}};
        process(&s, &in[i], 1, &o);
    }
}
#endif
