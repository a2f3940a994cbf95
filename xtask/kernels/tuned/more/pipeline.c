/* Leak detection on a pipeline with ten pressure stations: a balance of volumes, pressure drops that travel, and the worst segment. */
#include "peer.h"

enum { STATIONS = 10, WINDOW = 32 };
enum { TIGHT, TRANSIENT, SUSPECT, LEAK };
typedef struct { float kpa[STATIONS], inflow, outflow; bool pumps_changed; } Input;
typedef struct { uint8_t finding; float imbalance; uint8_t segment; uint16_t dropped; } Output;
typedef struct {
    float drop_kpa, imbalance_limit;
    uint32_t settling, suspicion;
    uint64_t step;
    float fast[STATIONS], slow[STATIONS], losses[WINDOW], total_loss, packed;
    uint8_t holds[STATIONS];
} State;
static const State initial = {12, 6, 300};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    for (size_t i = 0; i < n; i++, s->step++) {
        const Input *x = &in[i];
        if (!s->step) memcpy(s->fast, x->kpa, sizeof s->fast), memcpy(s->slow, x->kpa, sizeof s->slow);
        unsigned dropped = 0, segment = 0;
        float stored = 0, sharpest = 0;
        for (int k = 0; k < STATIONS; k++) {
            s->fast[k] += 0.3f * (x->kpa[k] - s->fast[k]);
            s->slow[k] += 0.02f * (x->kpa[k] - s->slow[k]);
            s->holds[k] = s->slow[k] - s->fast[k] > s->drop_kpa ? 40 : s->holds[k] - (s->holds[k] > 0);
            if (s->holds[k]) dropped |= 1 << k;
            stored += 0.002f * s->fast[k];
        }
        for (int k = 1; k < STATIONS - 1; k++) { /* a leak makes the slope steeper above it than below */
            float bend = s->slow[k - 1] - 2 * s->slow[k] + s->slow[k + 1];
            if (bend > sharpest) sharpest = bend, segment = k;
        }
        float loss = x->inflow - x->outflow - (stored - s->packed), *oldest = &s->losses[s->step % WINDOW];
        s->packed = stored;
        s->total_loss += loss - *oldest;
        *oldest = loss;
        s->settling = x->pumps_changed ? 300 : s->settling - (s->settling > 0);
        float imbalance = s->total_loss / WINDOW, limit = s->settling ? 3 * s->imbalance_limit : s->imbalance_limit;
        bool has_wave = dropped & dropped >> 1;
        s->suspicion = imbalance > limit ? MIN(s->suspicion + (has_wave ? 4 : 1), 200) : s->suspicion - MIN(s->suspicion, 2);
        uint8_t finding = s->suspicion >= 100 ? LEAK : s->suspicion >= 20 ? SUSPECT : s->settling || has_wave ? TRANSIENT : TIGHT;
        out[i] = (Output){finding, imbalance, s->suspicion >= 20 ? segment : 0, dropped};
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Pressures that settle station by station after each change of the pumps, and rare leaks that last until they are found. */
static void generate(Input *in, size_t n)
{
    double flow = 500, outflow = 500, kpa[STATIONS], size = 0;
    int leak = 0, place = 0;
    for (int k = 0; k < STATIONS; k++) kpa[k] = 400 + flow * (STATIONS - k);
    for (size_t i = 0; i < n; i++) {
        in[i].pumps_changed = chance(0.0002);
        if (in[i].pumps_changed) flow = 420 + 160 * uniform();
        if (leak) leak--;
        else if (size = 0, chance(0.00004)) leak = 900, place = 1 + below(STATIONS - 2), size = lognormal(12, 0.5);
        outflow += 0.03 * (flow - size - outflow);
        for (int k = 0; k < STATIONS; k++) {
            kpa[k] += 0.2 / (1 + k) * (400 + flow * (STATIONS - k) - 2 * size * (STATIONS - fabs(k - place)) - kpa[k]);
            in[i].kpa[k] = kpa[k] + 3 * normal();
        }
        in[i].inflow = flow + 3 * normal(), in[i].outflow = outflow + 3 * normal();
    }
}
#endif
