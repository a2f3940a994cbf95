/* Spark timing for a four-cylinder engine, in integers, once for each firing: an advance map, knock control, dwell and misfire counts. */
#include "peer.h"

enum { CYLINDERS = 4 };
static const int32_t RPM[8] = {600, 1000, 1500, 2200, 3000, 4000, 5200, 6500}, KPA[6] = {20, 40, 60, 80, 110, 160};
static const int32_t ADVANCE[8][6] = {
    {140, 130, 110, 80, 40, 0}, {190, 180, 150, 110, 60, 10}, {270, 250, 210, 160, 100, 40}, {340, 320, 270, 210, 140, 70},
    {390, 360, 310, 250, 180, 100}, {410, 380, 330, 280, 210, 130}, {420, 390, 350, 300, 230, 150}, {420, 400, 360, 310, 250, 170},
};
static const int32_t MILLIVOLTS[5] = {8000, 10000, 12000, 14000, 16000}, DWELL[5] = {6200, 4500, 3400, 2700, 2200};
typedef struct { uint16_t micros, kpa, knock, millivolts; int8_t coolant, air; uint8_t cylinder; } Input;
typedef struct { int16_t advance, charge_angle; uint8_t cylinder; bool knocked, cut; } Output;
typedef struct { int32_t noise, retard; uint32_t quiet, misfires; bool disabled; } Cylinder;
typedef struct { int32_t rev_limit, knock_step; Cylinder cylinders[CYLINDERS]; int32_t last_micros; uint32_t firings; bool limiting; } State;
static const State initial = {6400, 22, {{8000}, {8000}, {8000}, {8000}}};

typedef struct { int cell; int32_t share; } Place;

static inline Place locate(const int32_t *axis, int n, int32_t value)
{
    int32_t x = MIN(MAX(value, axis[0]), axis[n - 1]);
    int cell = 0;
    while (cell < n - 2 && x >= axis[cell + 1]) cell++;
    return (Place){cell, (x - axis[cell]) * 256 / (axis[cell + 1] - axis[cell])};
}

static inline int32_t between(const int32_t *row, Place at) { return row[at.cell] + ((row[at.cell + 1] - row[at.cell]) * at.share >> 8); }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *f = &in[i];
        int32_t micros = f->micros;
        REQUIRE(micros != 0);
        int32_t rpm = 30000000 / micros;
        Place speed = locate(RPM, 8, rpm), load = locate(KPA, 6, f->kpa);
        int32_t low = between(ADVANCE[speed.cell], load), high = between(ADVANCE[speed.cell + 1], load);
        int32_t advance = low + ((high - low) * speed.share >> 8);
        advance += MAX(60 - f->coolant, 0) / 2 - MAX(f->air - 35, 0) * 3 / 2;

        REQUIRE(f->cylinder < CYLINDERS);
        Cylinder *c = &s->cylinders[f->cylinder];
        int32_t level = f->knock * 16;
        bool knocked = f->kpa > 50 && level > c->noise * 5 / 2;
        if (knocked) {
            int32_t retard = ADD(c->retard, s->knock_step);
            c->retard = MIN(retard, 120), c->quiet = 0;
        } else {
            c->noise += (level - c->noise) >> 4;
            if (++c->quiet == 16) {
                int32_t retard = SUB(c->retard, 3);
                c->retard = MAX(retard, 0), c->quiet = 0;
            }
        }
        if (f->kpa > 30 && !s->limiting && s->last_micros > 0 && (micros - s->last_micros) * 32 > s->last_micros) c->misfires++;
        if (c->misfires > 20) c->disabled = true;
        bool disabled = c->disabled;
        s->last_micros = micros;

        if (++s->firings == 400) {
            s->firings = 0;
            for (int k = 0; k < CYLINDERS; k++) {
                if (s->cylinders[k].misfires < 5) s->cylinders[k].disabled = false;
                s->cylinders[k].misfires = 0;
            }
        }
        s->limiting = rpm > (s->limiting ? SUB(s->rev_limit, 150) : s->rev_limit);
        advance = SUB(advance, c->retard);
        advance = MIN(MAX(advance, -100), 450);
        int32_t dwell = between(DWELL, locate(MILLIVOLTS, 5, f->millivolts));
        dwell = MIN(dwell, micros * 3 / 4);
        out[i] = (Output){advance, advance + dwell * 1800 / micros, f->cylinder, knocked, s->limiting || disabled};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A drive from a cold start, with knock under heavy load, stray misfires, and a coil that sometimes fails for a while. */
static void generate(Input *in, size_t n)
{
    static const uint8_t order[CYLINDERS] = {0, 2, 3, 1};
    double rpm = 900, kpa = 35, want_rpm = 900, want_kpa = 35, coolant = 10;
    int failing = 0;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.002)) {
            bool idle = chance(0.15), hard = !idle && chance(0.1);
            want_rpm = idle ? 800 : hard ? 4500 + 2100 * uniform() : 1400 + 2200 * uniform();
            want_kpa = idle ? 32 : hard ? 150 : 25 + 80 * uniform();
        }
        rpm += 0.006 * (want_rpm - rpm), kpa += 0.05 * (want_kpa - kpa), coolant += 0.00005 * (92 - coolant);
        if (failing) failing--;
        else if (chance(0.00002)) failing = 1500;
        int cylinder = order[i % CYLINDERS];
        bool misfire = chance(failing && cylinder == 2 ? 0.5 : 0.0005), knock = chance(kpa > 90 ? 0.02 : 0.001);
        in[i] = (Input){3e7 / rpm * (1 + 0.002 * normal() + 0.05 * misfire), kpa + normal(), lognormal(200 + 0.12 * rpm, 0.2) * (knock ? 4 : 1),
                        13900 + 80 * normal(), coolant, 22 + 0.18 * kpa, cylinder};
    }
}
#endif
