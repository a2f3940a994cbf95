/* A warehouse vehicle's laser scanner, a sector at a time: points become positions, and are tested against fields that grow with speed. */
#include "peer.h"

enum { BEAMS = 16, SECTORS = 8 };
enum { GO, SLOW, STOP };
static const float BEAM_COSINE[BEAMS] = {1, 0.9997, 0.9988, 0.9973, 0.9952, 0.9925, 0.9892, 0.9853, 0.9808, 0.9757, 0.97, 0.9638, 0.9569, 0.9495, 0.9415, 0.933};
static const float BEAM_SINE[BEAMS] = {0, 0.0245, 0.0491, 0.0736, 0.098, 0.1224, 0.1467, 0.171, 0.1951, 0.2191, 0.243, 0.2667, 0.2903, 0.3137, 0.3369, 0.3599};
static const float SECTOR_COSINE[SECTORS] = {0, 0.3827, 0.7071, 0.9239, 1, 0.9239, 0.7071, 0.3827};
static const float SECTOR_SINE[SECTORS] = {-1, -0.9239, -0.7071, -0.3827, 0, 0.3827, 0.7071, 0.9239};
typedef struct { uint16_t millimetres[BEAMS]; float speed, curvature; uint8_t sector; } Input;
typedef struct { uint8_t order; float nearest, allowed_speed; } Output;
typedef struct { float half_width, braking, nearest; uint32_t protective, warning, blind, clear_scans; uint8_t intruded; } State;
static const State initial = {0.55f, 1.2f, 100};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        REQUIRE(x->sector < SECTORS);
        float reach = 0.3f + 0.2f * x->speed + x->speed * x->speed / (2 * s->braking), cosine = SECTOR_COSINE[x->sector], sine = SECTOR_SINE[x->sector];
        uint32_t protective = 0, warning = 0, blind = 0;
        for (int beam = 0; beam < BEAMS; beam++) {
            if (!x->millimetres[beam]) {
                blind++;
                continue;
            }
            float range = x->millimetres[beam] * 0.001f, ahead = range * (cosine * BEAM_COSINE[beam] - sine * BEAM_SINE[beam]);
            float left = range * (sine * BEAM_COSINE[beam] + cosine * BEAM_SINE[beam]), aside = fabsf(left - 0.5f * x->curvature * ahead * ahead);
            if (aside < s->half_width) s->nearest = MIN(s->nearest, ahead), protective += ahead < reach;
            if (aside < s->half_width + 0.4f && ahead < 2 * reach) warning++;
        }
        s->protective = ADD(s->protective, protective), s->warning = ADD(s->warning, warning), s->blind = ADD(s->blind, blind);
        if (x->sector != SECTORS - 1) continue;

        /* It takes two scans in a row to stop, and ten clear ones to go again. */
        s->intruded = s->intruded << 1 | (s->protective >= 2 || s->blind > 32);
        if ((s->intruded & 3) == 3) s->clear_scans = 0;
        else if (!(s->intruded & 1)) s->clear_scans += s->clear_scans < UINT32_MAX;
        uint8_t order = s->clear_scans < 10 ? STOP : s->warning >= 2 ? SLOW : GO;
        float stoppable = sqrtf(2 * s->braking * MAX(s->nearest - 0.8f, 0));
        out[written++] = (Output){order, s->nearest, order == STOP ? 0 : MIN(stoppable, 2)};
        s->nearest = 100, s->protective = s->warning = s->blind = 0;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* An aisle between racks, people who cross it ahead, and beams without an echo. The vehicle obeys its allowed speed. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o = {0};
    double speed = 0, drift = 0, curvature = 0, person_x = -1, person_y = 0;
    for (size_t i = 0; i < n; i++) {
        int sector = i % SECTORS;
        if (!sector) {
            speed += 0.1 * (o.allowed_speed - speed), drift += -0.01 * drift + 0.02 * normal(), curvature += -0.02 * curvature + 0.006 * normal();
            person_x -= 0.04 * speed, person_y += 0.02;
            if ((person_x < 0 || person_y > 1.6) && (person_x = -1, chance(0.004))) person_x = 4 + 6 * uniform(), person_y = -1.6;
        }
        in[i] = (Input){{0}, speed, curvature, sector};
        for (int beam = 0; beam < BEAMS; beam++) {
            double angle = (sector * BEAMS + beam) * M_PI / 128 - M_PI / 2, c = cos(angle), d = sin(angle);
            double range = fmin((1.6 + (d > 0 ? drift : -drift)) / fmax(fabs(d), 0.01), 25), along = person_x * c + person_y * d;
            if (person_x > 0 && along > 0.3 && fabs(person_y * c - person_x * d) < 0.2) range = fmin(range, along);
            in[i].millimetres[beam] = chance(0.01) ? 0 : 1000 * range + 12 * normal();
        }
        process(&s, &in[i], 1, &o);
    }
}
#endif
