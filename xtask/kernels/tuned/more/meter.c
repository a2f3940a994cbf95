/* A three-phase power meter with 64 samples to a cycle: RMS values, power, energy, and sags and swells. */
#include "peer.h"

enum { SAMPLES = 64 };
enum { NORMAL, SAG, SWELL, OUTAGE };
static const double VOLTS_PER_COUNT = 0.0125, AMPS_PER_COUNT = 0.002;
typedef struct { int16_t va, vb, vc, ia, ib, ic; } Input;
typedef struct { double watts, factor, watt_hours, unbalance, peak_amps; uint8_t worst; uint32_t events; } Output;
typedef struct { int64_t volts_squared, amps_squared, product; int32_t offset, peak; uint8_t quality; } Phase;
typedef struct { double nominal, watt_hours; Phase phases[3]; uint32_t count, events; } State;
static const State initial = {230};

static inline void sample(Phase *p, int64_t v, int32_t raw)
{
    p->offset += raw - (p->offset >> 12);
    int32_t i = raw - (p->offset >> 12);
    p->volts_squared += v * v, p->amps_squared += (int64_t)i * i, p->product += v * i;
    p->peak = MAX(p->peak, i < 0 ? -i : i);
}

static inline uint8_t judged(double ratio, uint8_t before)
{
    double margin = before == NORMAL ? 0.1 : 0.08;
    return ratio < 0.1 ? OUTAGE : ratio < 1 - margin ? SAG : ratio > 1 + margin ? SWELL : NORMAL;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        sample(&s->phases[0], in[i].va, in[i].ia);
        sample(&s->phases[1], in[i].vb, in[i].ib);
        sample(&s->phases[2], in[i].vc, in[i].ic);
        if (++s->count < SAMPLES) continue;
        s->count = 0;

        double watts = 0, apparent = 0, low = INFINITY, high = 0;
        int32_t peak = 0;
        uint8_t worst = NORMAL;
        for (Phase *p = s->phases; p < s->phases + 3; p++) {
            double volts = sqrt((double)p->volts_squared / SAMPLES) * VOLTS_PER_COUNT;
            uint8_t quality = judged(volts / s->nominal, p->quality);
            watts += p->product * (VOLTS_PER_COUNT * AMPS_PER_COUNT / SAMPLES);
            apparent += volts * (sqrt((double)p->amps_squared / SAMPLES) * AMPS_PER_COUNT);
            low = MIN(low, volts), high = MAX(high, volts), peak = MAX(peak, p->peak), worst = MAX(worst, quality);
            if (quality != NORMAL && p->quality == NORMAL) s->events = ADD(s->events, 1);
            *p = (Phase){.offset = p->offset, .quality = quality};
        }
        s->watt_hours += watts / 180000;
        out[written++] = (Output){watts, apparent > 1 ? watts / apparent : 1, s->watt_hours, (high - low) / s->nominal,
                                  peak * AMPS_PER_COUNT, worst, s->events};
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A workshop's supply: a lagging load with a fifth harmonic, and a sag whenever a motor starts. */
static void generate(Input *in, size_t n)
{
    double amps = 12;
    int starting = 0;
    for (size_t i = 0; i < n; i++) {
        starting = starting ? starting - 1 : chance(0.0001) ? SAMPLES * (2 + below(10)) : 0;
        if (chance(0.0005)) amps = 4 + 16 * uniform();
        double v[3], a[3];
        for (int k = 0; k < 3; k++) {
            double angle = 6.283185307179586 * (i * 1.0004 / SAMPLES - k / 3.0);
            v[k] = (starting ? 275 : 325 + 2 * k) * sin(angle) / VOLTS_PER_COUNT + 15 * normal();
            a[k] = (starting ? 50 : amps) * (sin(angle - 0.5) + 0.12 * sin(5 * angle)) / AMPS_PER_COUNT + 40 + 10 * normal();
        }
        in[i] = (Input){v[0], v[1], v[2], a[0], a[1], a[2]};
    }
}
#endif
