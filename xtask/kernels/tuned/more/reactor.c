/* Reactor protection: four divisions each test six trip conditions, and two that agree trip the plant. */
#include "peer.h"

enum { DIVISIONS = 4, TRIPS = 6 };
static const int32_t BAND[TRIPS] = {10, 10, 100, 100, 15, 10};
static const uint8_t DELAY[TRIPS] = {2, 2, 4, 4, 6, 10}; /* scans */
typedef struct { int16_t flux, kpa, flow, decidegrees; bool valid, bypassed; } Division;
typedef struct { Division divisions[DIVISIONS]; bool reset; } Input;
typedef struct { uint64_t step; uint32_t partial; uint8_t causes, out_of_service; bool breakers_open; } Output;
typedef struct { uint8_t count; bool is_set; } Bistable;
typedef struct {
    int32_t flux_limit, lagged[DIVISIONS];
    uint64_t step;
    Bistable bistables[DIVISIONS][TRIPS];
    uint32_t last_partial;
    uint8_t causes, last_out;
} State;
static const State initial = {.flux_limit = 1090};

/* Sets once its excess has been positive for `delay` scans, and clears below the dead band. */
static inline bool bistable(Bistable *b, int32_t excess, int32_t band, uint8_t delay)
{
    b->count = excess > 0 ? MIN(b->count + 1, delay) : 0;
    if (b->count == delay) b->is_set = true;
    else if (excess < -band) b->is_set = false;
    return b->is_set;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->step++) {
        uint8_t votes[TRIPS] = {0}, unavailable = 0;
        uint32_t partial = 0;
        bool has_bypass = false;
        for (int d = 0; d < DIVISIONS; d++) {
            const Division *x = &in[i].divisions[d];
            int32_t flux = x->flux;
            if (s->step == 0) s->lagged[d] = 64 * flux;
            s->lagged[d] += flux - s->lagged[d] / 64;

            /* Only one division may be bypassed. One that has failed votes for every trip. */
            if (x->bypassed && !has_bypass) {
                has_bypass = true;
                unavailable |= 1 << d;
                continue;
            }
            if (!x->valid) unavailable |= 1 << d;
            bool at_power = flux > 100;
            int32_t excess[TRIPS] = {
                SUB(flux, s->flux_limit),
                __builtin_abs(flux - s->lagged[d] / 64) - 50,
                x->kpa - 16500,
                at_power ? 13100 - x->kpa : -1000,
                at_power ? 880 - x->flow : -1000,
                x->decidegrees - (3320 + (x->kpa - 15500) / 20),
            };
            for (int t = 0; t < TRIPS; t++)
                if (bistable(&s->bistables[d][t], excess[t], BAND[t], DELAY[t]) || !x->valid) {
                    votes[t]++;
                    partial |= 1u << (8 * d + t);
                }
        }

        uint8_t demands = 0;
        for (int t = 0; t < TRIPS; t++)
            if (votes[t] >= 2) demands |= 1 << t;
        uint8_t latched = in[i].reset && !demands ? 0 : s->causes | demands;
        if (latched != s->causes || partial != s->last_partial || unavailable != s->last_out)
            out[written++] = (Output){s->step, partial, latched, unavailable, latched != 0};
        s->causes = latched, s->last_partial = partial, s->last_out = unavailable;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Full power with noise. Divisions are bypassed for tests, drift or fail one at a time, and a real transient is rare. */
static void generate(Input *in, size_t n)
{
    static const double swing[4] = {140, 1400, -200, 130};
    double upset[4] = {0}, drift = 0;
    int kind = 0, odd = 0, oddity = 0;
    size_t transient = 0, episode = 0;
    for (size_t i = 0; i < n; i++) {
        if (transient) transient--;
        else if (chance(5e-5)) kind = below(4), transient = 400 + below(400);
        for (int k = 0; k < 4; k++) upset[k] += 0.01 * ((transient && k == kind ? swing[k] : 0) - upset[k]);
        if (episode) episode--;
        else if (chance(2e-4)) odd = below(DIVISIONS), oddity = below(3), episode = 200 + below(1000), drift = 0;
        drift += 0.15;
        for (int d = 0; d < DIVISIONS; d++) {
            bool is_odd = episode && d == odd;
            in[i].divisions[d] = (Division){1000 + 10 * sin(i * 2e-4) + upset[0] + (is_odd && oddity == 0 ? drift : 0) + 4 * normal(),
                                            15500 + upset[1] + 25 * normal(), 1000 + upset[2] + 6 * normal(),
                                            3240 + upset[3] + 4 * normal(), !(is_odd && oddity == 1), is_odd && oddity == 2};
        }
        in[i].reset = i % 2000 == 0;
    }
}
#endif
