/* A gas turbine's sixteen exhaust thermocouples: failed probes are left out, and a wide spread alarms or trips. */
#include "peer.h"

enum { PROBES = 16 };
enum { NORMAL, ALARM, TRIP };
typedef struct { float celsius[PROBES], load; } Input;
typedef struct { float mean, spread; uint8_t coldest; uint16_t failed; uint8_t level; } Output;
typedef struct { float smooth; uint8_t doubts; bool has_failed; } Probe;
typedef struct { float base_spread, hottest; Probe probes[PROBES]; uint32_t wide; } State;
static const State initial = {30, 640, {[0 ... PROBES - 1] = {450}}};

static inline void update(Probe *p, float x)
{
    if (x < 150 || x > 900) {
        p->doubts = MIN(p->doubts + 2, 20);
        if (p->doubts >= 10) p->has_failed = true;
        return;
    }
    if (p->doubts) p->doubts--;
    if (!p->doubts) p->has_failed = false;
    p->smooth += 0.25f * (x - p->smooth);
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    for (size_t i = 0; i < n; i++) {
        float sum = 0, high = 0, low = 1000;
        unsigned count = 0, failed = 0, coldest = 0;
        for (unsigned k = 0; k < PROBES; k++) {
            Probe *p = &s->probes[k];
            update(p, in[i].celsius[k]);
            if (p->has_failed) {
                failed |= 1 << k;
                continue;
            }
            sum += p->smooth, count++;
            high = MAX(high, p->smooth);
            if (p->smooth < low) low = p->smooth, coldest = k;
        }
        float mean = sum / MAX(count, 1), allowed = s->base_spread + 25 * in[i].load;
        float neighbour = MIN(s->probes[(coldest + 1) % PROBES].smooth, s->probes[(coldest + PROBES - 1) % PROBES].smooth);
        s->wide = high - low > allowed ? s->wide + (s->wide < UINT32_MAX) : 0;
        uint8_t level = mean > s->hottest || count < 12 || (s->wide > 20 && high - neighbour > 0.8f * allowed) ? TRIP
                        : s->wide > 5 || count < 15 ? ALARM : NORMAL;
        out[i] = (Output){mean, high - low, coldest, failed, level};
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A load that follows dispatch, a fixed pattern of offsets, probes that go open, and a burner that sometimes runs cold. */
static void generate(Input *in, size_t n)
{
    double offset[PROBES], load = 0.5, target = 0.7, chill = 0;
    int open[PROBES] = {0}, cold = 0, burner = 0;
    for (int k = 0; k < PROBES; k++) offset[k] = 6 * normal();
    for (size_t i = 0; i < n; i++) {
        if (chance(0.0003)) target = 0.3 + 0.7 * uniform();
        load += 0.002 * (target - load);
        if (cold) cold--;
        else if (chance(0.0001)) cold = 200 + below(600), burner = below(PROBES);
        chill += 0.02 * ((cold ? 60 : 0) - chill);
        for (int k = 0; k < PROBES; k++) {
            open[k] = open[k] ? open[k] - 1 : chance(0.00001) ? exponential(1500) : 0;
            double share = k == burner ? 1 : k == (burner + 1) % PROBES ? 0.7 : 0;
            in[i].celsius[k] = open[k] || chance(0.0002) ? 1372 : 400 + 200 * load + offset[k] - share * chill + 2 * normal();
        }
        in[i].load = load;
    }
}
#endif
