/* Telematics for a fleet: each vehicle's reports make trips, with distance, idling, speeding, harsh driving and lost fuel. */
#include "peer.h"

enum { VEHICLES = 512, SLOTS = 2 * VEHICLES };
enum { TRIP, SPEEDING, FUEL_LOSS };
typedef struct { uint32_t at_s, vehicle; float speed, speed_limit, litres; bool ignition; } Input;
typedef struct { uint32_t vehicle; uint8_t kind; float amount, score; } Output;
typedef struct { float metres; uint32_t seconds, idle_s, speeding_s, harsh_events; } Trip;
typedef struct { uint32_t plate, at_s, over_s; float speed, litres, score; bool is_used, is_driving; Trip trip; } Vehicle;
typedef struct { float harsh, tolerance; uint32_t count; Vehicle slots[SLOTS]; } State;
static const State initial = {3, 1.1f};

/* Times only rise, so no sum of their differences can overflow. */
static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        Input x = in[i];
        uint32_t at = x.vehicle * 0x9e3779b1u >> 22;
        while (s->slots[at].is_used && s->slots[at].plate != x.vehicle) at = (at + 1) % SLOTS;
        Vehicle *v = &s->slots[at];
        if (!v->is_used) {
            REQUIRE(s->count < VEHICLES);
            s->count++, v->is_used = true, v->plate = x.vehicle, v->score = 100;
        }
        if (x.at_s <= v->at_s) continue;
        uint32_t elapsed = x.at_s - v->at_s;
        Trip *t = &v->trip;
        if (v->is_driving && elapsed <= 60) {
            t->seconds += elapsed;
            t->metres += 0.5f * (v->speed + x.speed) * elapsed;
            if (x.speed < 0.5f) t->idle_s += elapsed;
            if (fabsf(x.speed - v->speed) > s->harsh * elapsed) t->harsh_events++;
            if (x.speed > s->tolerance * x.speed_limit) {
                t->speeding_s += elapsed;
                if (v->over_s < 30 && v->over_s + elapsed >= 30) out[written++] = (Output){x.vehicle, SPEEDING, x.speed, v->score};
                v->over_s += elapsed;
            } else {
                v->over_s = 0;
            }
        } else if (v->litres - x.litres > 15) {
            out[written++] = (Output){x.vehicle, FUEL_LOSS, v->litres - x.litres, v->score};
        }
        if (v->is_driving && !x.ignition) {
            uint32_t fast = MUL(t->speeding_s, 3);
            float wasted = (float)ADD(t->idle_s, fast) / MAX(t->seconds, 1);
            v->score += 0.2f * (MAX(100 - 50 * wasted - 5000.0f * t->harsh_events / MAX(t->metres, 1000), 0) - v->score);
            out[written++] = (Output){x.vehicle, TRIP, t->metres, v->score};
            *t = (Trip){0};
        }
        v->at_s = x.at_s, v->speed = x.speed, v->litres = x.litres, v->is_driving = x.ignition;
    }
fault:
    return (Progress){i, written};
}

PEER(2, NO_FLUSH, 0)

#ifdef GENERATOR
/* 300 vans that report every few seconds while they drive and seldom while parked, in traffic, with some reports repeated. */
static void generate(Input *in, size_t n)
{
    static Input van[300];
    static double wanted[300];
    for (int k = 0; k < 300; k++) van[k] = (Input){0, random_bits(), 0, 14, 70, chance(0.7)};
    for (size_t i = 0, second = 1; i < n; second++)
        for (int k = 0; k < 300 && i < n; k++) {
            Input *v = &van[k];
            if (!chance(v->ignition ? 0.3 : 0.02)) continue;
            if (v->ignition ? v->speed < 0.5 && chance(0.03) : chance(0.1)) v->ignition = !v->ignition;
            if (chance(0.01)) v->speed_limit = 8.3 + 5.5 * below(5);
            if (chance(0.06)) wanted[k] = chance(0.2) ? 0 : v->speed_limit * (0.92 + 0.12 * normal());
            v->speed = v->ignition ? fmax(v->speed + 0.35 * (wanted[k] - v->speed) + 0.02 * v->speed * normal(), 0) : 0;
            v->litres = v->litres < 10 ? 80 : v->litres - 0.0004 * v->speed - (!v->ignition && chance(0.002) ? 20 : 0);
            v->at_s = second;
            in[i++] = *v;
            if (i < n && chance(0.005)) in[i++] = *v;
        }
}
#endif
