/* Requirement monitors for an airliner's cabin pressure control at 10 Hz. A requirement is reported as it begins to fail. */
#include "peer.h"

enum { GROUND, CLIMB, CRUISE, DESCENT };
enum { ALTITUDE, MASKS, OVERPRESSURE, NEGATIVE, RATE, DOOR, RESIDUAL, TRACKING, PACKS, LEAK, SCHEDULE, RELIEF, RULES };
enum { HISTORY = 20 };
typedef struct {
    float cabin_hpa, outside_hpa, command, valve;
    uint8_t phase;
    bool pack_1, pack_2, doors_locked, horn, masks, relief_open, manual;
} Input;
typedef struct { uint64_t step; float cabin_feet; uint16_t rules; } Output;
typedef struct {
    float warning_feet, limit_hpa, history[HISTORY];
    uint64_t step;
    uint32_t next, high, very_high, fast, landed, astray, starved, leaking, level_flight, stuck;
    bool failing[RULES];
} State;
static const State initial = {.warning_feet = 10000, .limit_hpa = 600};

/* Whether a condition has held for n samples in a row. */
static inline bool held(uint32_t *run, bool c, uint32_t n)
{
    *run = c ? MIN(*run + 1, n) : 0;
    return *run == n;
}

/* The pressure altitude, by a fit that serves up to 15,000 feet. */
static inline float feet(float hpa)
{
    float drop = 1013.25f - hpa;
    return drop * (26.9f + drop * 0.0157f);
}

/* Gives the rule's bit if it begins to fail. */
static inline uint16_t check(State *s, int rule, bool ok)
{
    bool begins = !ok && !s->failing[rule];
    s->failing[rule] = !ok;
    return begins << rule;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->step++) {
        const Input *a = &in[i];
        REQUIRE(a->phase <= DESCENT);
        float height = feet(a->cabin_hpa), difference = a->cabin_hpa - a->outside_hpa;
        bool flying = a->phase != GROUND;
        float per_minute = s->step < HISTORY ? 0 : (height - s->history[s->next]) * 30;
        s->history[s->next] = height;
        s->next = (s->next + 1) % HISTORY;

        uint16_t begun = 0;
        begun |= check(s, ALTITUDE, !held(&s->high, height > s->warning_feet, 10) || a->horn);
        begun |= check(s, MASKS, !held(&s->very_high, height > 14000, 20) || a->masks);
        begun |= check(s, OVERPRESSURE, difference < s->limit_hpa || a->relief_open);
        begun |= check(s, NEGATIVE, difference > -35);
        begun |= check(s, RATE, !held(&s->fast, !a->manual && (per_minute > 750 || per_minute < -500), 50));
        begun |= check(s, DOOR, a->doors_locked || (!flying && difference < 8));
        begun |= check(s, RESIDUAL, !held(&s->landed, !flying, 600) || fabsf(difference) < 3);
        begun |= check(s, TRACKING, !held(&s->astray, !a->manual && fabsf(a->valve - a->command) > 5, 30));
        begun |= check(s, PACKS, !held(&s->starved, flying && !a->pack_1 && !a->pack_2, 100));
        begun |= check(s, LEAK, !held(&s->leaking, a->valve < 2 && per_minute > 300, 40));
        begun |= check(s, SCHEDULE, !held(&s->level_flight, a->phase == CRUISE, 300) || height < 8200);
        begun |= check(s, RELIEF, !held(&s->stuck, a->relief_open && difference < s->limit_hpa - 30, 20));
        if (begun) out[written++] = (Output){s->step, height, begun};
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Short flights, in which now and then the valve sticks, the packs drop out, the hull leaks or a switch bounces. */
static void generate(Input *in, size_t n)
{
    enum { WELL, STICKING, NO_PACKS, LEAKING, BOUNCING };
    static const size_t least[4] = {2000, 9000, 5000, 13000};
    double height = 0, cabin = 1013, valve = 100;
    int phase = GROUND, trouble = WELL;
    size_t t = 0, length = least[GROUND], left = 0;
    for (size_t i = 0; i < n; i++, t++) {
        if (t == length) phase = (phase + 1) % 4, t = 0, length = least[phase] + below(2000);
        double done = (double)t / length;
        height = phase == GROUND ? 0 : phase == CLIMB ? done : phase == CRUISE ? 1 : 1 - done;
        if (left) left--;
        else trouble = phase != GROUND && chance(0.0004) ? 1 + below(4) : WELL, left = trouble ? 40 + below(200) : 0;
        double outside = 1013 * pow(1 - 0.24 * height, 5.256), goal = 1013 - 235 * height;
        if (trouble == LEAKING) cabin = fmax(outside, cabin - 0.12);
        else cabin += fmax(-0.04, fmin(0.025, 0.02 * (goal - cabin)));
        double command = phase == GROUND ? 100 : trouble == LEAKING || trouble == NO_PACKS ? 0 : 45 - 25 * height + 6 * sin(i * 0.02);
        if (trouble != STICKING) valve += 0.2 * (command - valve);
        in[i] = (Input){cabin + 0.02 * normal(), outside + 0.1 * normal(), command, valve + 0.2 * normal(), phase,
                        trouble != NO_PACKS, trouble != NO_PACKS && (phase != GROUND || done > 0.7),
                        phase == GROUND ? done < 0.35 || done > 0.8 : !(trouble == BOUNCING && chance(0.03)),
                        feet(cabin) > 10000, feet(cabin) > 14000, cabin - outside > 598, false};
    }
}
#endif
