/* A wind turbine's supervisor at 10 Hz: it starts and stops by the wind, yaws into it, derates when hot, and trips. */
#include "peer.h"

enum { PARKED, STARTING, PRODUCING, STOPPING, TRIPPED };
enum { STILL, LEFT, RIGHT };
typedef struct { float wind, vane, rpm, gearbox_c, sway; bool grid_ok; } Input;
typedef struct { uint8_t mode, yaw; bool brake, cooler; float limit_kw; } Output;
typedef struct { float cut_in, cut_out, rated_kw, mean_wind, limit_kw, error; uint32_t timer, shaking; uint8_t mode, yaw; bool cooler; } State;
static const State initial = {3.5f, 25, 2000};

static inline float clamp(float x, float low, float high) { return MIN(MAX(x, low), high); }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        float mean = s->mean_wind += (x->wind - s->mean_wind) / 300;
        s->shaking = fabsf(x->sway) > 0.8f ? ADD(s->shaking, 4) : s->shaking - (s->shaking > 0);
        bool must_trip = x->rpm > 19 || s->shaking > 40 || x->gearbox_c > 90 || !x->grid_ok;
        bool is_stormy = mean > s->cut_out || x->wind > 1.4f * s->cut_out;
        uint8_t next = s->mode;
        if (must_trip) next = TRIPPED;
        else switch (s->mode) {
        case PARKED: if (mean > s->cut_in + 0.5f && mean < s->cut_out - 3 && s->timer > 300) next = STARTING; break;
        case STARTING: if (x->rpm > 8) next = PRODUCING; else if (s->timer > 1200 || is_stormy) next = STOPPING; break;
        case PRODUCING: if (mean < s->cut_in || is_stormy) next = STOPPING; break;
        case STOPPING: if (x->rpm < 1) next = PARKED; break;
        default: if (s->timer > 1800) next = PARKED;
        }
        s->timer = next != s->mode || must_trip ? 0 : s->timer + (s->timer < UINT32_MAX);
        s->mode = next;
        if (x->gearbox_c > 65) s->cooler = true;
        else if (x->gearbox_c < 55) s->cooler = false;
        float allowed = next == PRODUCING ? s->rated_kw * clamp((85 - x->gearbox_c) / 10, 0.3f, 1) : 0;
        s->limit_kw = MIN(allowed, s->limit_kw + 5);

        s->error += 0.01f * (x->vane - s->error);
        if (next == TRIPPED || !(mean > 2.5f) || fabsf(s->error) < 1.5f) s->yaw = STILL;
        else if (fabsf(s->error) > 8) s->yaw = s->error > 0 ? RIGHT : LEFT;
        out[i] = (Output){next, s->yaw, next == PARKED || (next == TRIPPED && x->rpm < 5), s->cooler, s->limit_kw};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Weather from calm to storm with gusts and a wandering direction, around a rotor and a gearbox that obey. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o = {0};
    double weather = 0, gust = 0, off = 0, rpm = 0, heat = 30;
    int outage = 0;
    for (size_t i = 0; i < n; i++) {
        weather += -weather / 20000 + 0.006 * normal(), gust += -gust / 50 + 0.025 * normal();
        double wind = 9 * exp(weather) * fmax(1 + gust, 0.1);
        off += 0.15 * normal() + 0.05 * ((o.yaw == LEFT) - (o.yaw == RIGHT));
        rpm += 0.01 * ((o.mode == STARTING || o.mode == PRODUCING ? fmin(6 + wind, 16) : 0) - rpm);
        heat += 0.0005 * (30 + o.limit_kw / 2000 * fmin(wind * 5, 60) - 10 * o.cooler - heat);
        outage = outage ? outage - 1 : chance(0.00002) ? 50 : 0;
        in[i] = (Input){wind, off + 6 * normal(), rpm + 0.05 * normal(), heat + 0.1 * normal(), 0.018 * wind * normal(), !outage};
        process(&s, &in[i], 1, &o);
    }
}
#endif
