/* A motorway with six gantries: matches each vehicle with its last passage, charges it, and finds speeding and cloned plates. */
#include "peer.h"

enum { CAR, VAN, LORRY };
enum { CHARGE, SPEEDING, CLONED, CONGESTION };
enum { GANTRIES = 6, SETS = 1024, WAYS = 4, STALE = 1800000 };
static const uint32_t METRES[GANTRIES] = {0, 2400, 5900, 8100, 12500, 15000};
static const uint32_t CENTS_PER_KM[3] = {9, 13, 27}, LIMIT[3] = {120, 120, 90};
typedef struct { uint64_t millis, plate; uint8_t gantry, vehicle; } Input;
typedef struct { uint64_t plate; uint32_t value; uint8_t gantry, kind; } Output;
typedef struct { uint64_t plate, millis; uint32_t cents; uint8_t gantry; bool is_flagged; } Trip;
typedef struct { float mean; bool is_congested; } Section;
typedef struct { uint32_t tolerance; Section sections[GANTRIES]; Trip table[SETS][WAYS]; } State;
static const State initial = {6, {[0 ... GANTRIES - 1] = {100}}};

/* The vehicle's entry, or else the oldest of its set. */
static inline Trip *look_up(State *s, uint64_t plate)
{
    Trip *set = s->table[plate * 0x9e3779b97f4a7c15 >> 54], *oldest = set;
    for (int w = 0; w < WAYS; w++) {
        if (set[w].plate == plate) return &set[w];
        if (set[w].millis < oldest->millis) oldest = &set[w];
    }
    return oldest;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        const Input *p = &in[i];
        REQUIRE(p->vehicle <= LORRY && p->plate != 0 && p->gantry < GANTRIES);
        Trip *last = look_up(s, p->plate), trip = {p->plate, p->millis, 0, p->gantry, false};
        uint32_t speed = 0;
        bool crossed = false;
        if (last->plate == p->plate && SUB(p->millis, last->millis) < STALE) {
            uint32_t elapsed = MAX(p->millis - last->millis, 1);
            if (p->gantry == last->gantry) continue; /* read twice */
            uint32_t metres = p->gantry > last->gantry ? METRES[p->gantry] - METRES[last->gantry] : 0;
            speed = metres * 3600 / elapsed;
            if (metres == 0 || speed > 280) out[written++] = (Output){p->plate, elapsed, p->gantry, CLONED};
            else {
                trip.cents = last->cents + metres * CENTS_PER_KM[p->vehicle] / 1000;
                trip.is_flagged = last->is_flagged;
                if (speed > ADD(s->tolerance, LIMIT[p->vehicle]) && !trip.is_flagged) {
                    trip.is_flagged = true;
                    out[written++] = (Output){p->plate, speed, p->gantry, SPEEDING};
                }
                crossed = true;
            }
        }
        if (p->gantry == GANTRIES - 1) {
            out[written++] = (Output){p->plate, MAX(trip.cents, 50), p->gantry, CHARGE};
            trip = (Trip){0};
        }
        *last = trip;

        if (crossed) {
            Section *section = &s->sections[p->gantry];
            float mean = section->mean + 0.03f * (speed - section->mean);
            bool is_congested = mean < (section->is_congested ? 75 : 60);
            if (is_congested != section->is_congested) out[written++] = (Output){0, mean, p->gantry, CONGESTION};
            *section = (Section){mean, is_congested};
        }
    }
fault:
    return (Progress){i, written};
}

PEER(3, NO_FLUSH, 0)

#ifdef GENERATOR
/* Five hundred vehicles are on the road, and one section jams at times. A few reads are missed or doubled, and a few plates cloned. */
static void generate(Input *in, size_t n)
{
    enum { ROAD = 500 };
    struct { double due, speed; uint64_t plate; int gantry, vehicle; } road[ROAD] = {0}, *v;
    for (v = road; v < road + ROAD; v++) v->due = 1000 + 5e5 * uniform();
    for (size_t i = 0; i < n;) {
        v = road;
        for (int k = 1; k < ROAD; k++)
            if (road[k].due < v->due) v = &road[k];
        if (v->gantry == 0) {
            v->plate = 1 + (chance(0.001) ? road[below(ROAD)].plate - 1 : random_bits()) % 78364164096;
            v->vehicle = chance(0.15) ? LORRY : chance(0.15) ? VAN : CAR;
            v->speed = v->vehicle == LORRY ? 86 + 4 * normal() : 111 + 8 * normal();
        }
        Input read = {v->due, v->plate, v->gantry, v->vehicle};
        if (!chance(0.02)) in[i++] = read;
        if (chance(0.005) && i < n) in[i++] = read;
        if (v->gantry == GANTRIES - 1) v->gantry = 0, v->due += exponential(30000);
        else {
            double speed = v->gantry == 2 && sin(v->due * 4e-7) > 0.9 ? 35 + 10 * uniform() : v->speed + 2 * normal();
            v->due += (METRES[v->gantry + 1] - METRES[v->gantry]) * 3600 / speed;
            v->gantry++;
        }
    }
}
#endif
