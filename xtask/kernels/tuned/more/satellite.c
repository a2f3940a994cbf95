/* A satellite's fault protection each second: twelve limits with persistence, rules over them, and recoveries that escalate. */
#include "peer.h"

enum { POINTS = 12, RULE_COUNT = 6 };
enum { SCIENCE, STANDBY, SAFE };
enum { NONE, HEATER_ON, SWAP_WHEEL, SHED_LOAD, PAYLOAD_OFF, ENTER_SAFE, RESUME };
typedef struct { int16_t low, high; uint8_t persistence; bool applies_when_safe; } Limit;
typedef struct { uint16_t all, any; uint8_t action; } Rule; /* it fires when all of `all` and, if it names any, one of `any` fail */
static const Limit LIMITS[POINTS] = {
    {2600, 3360, 5, true},   {-900, 900, 3, true}, {0, 350, 10, true}, {-100, 450, 10, true}, {-5500, 5500, 4, false}, {-5500, 5500, 4, false},
    {-5500, 5500, 4, false}, {0, 200, 8, false},   {0, 300, 3, true},  {-200, 400, 6, false}, {0, 250, 2, false},      {1800, 2400, 20, true},
};
static const Rule RULES[RULE_COUNT] = {
    {0x003, 0, ENTER_SAFE}, {0x180, 0, ENTER_SAFE}, {0x001, 0, SHED_LOAD}, {0, 0x070, SWAP_WHEEL}, {0, 0x600, PAYLOAD_OFF}, {0, 0x80C, HEATER_ON},
};
typedef struct { int16_t values[POINTS]; uint16_t valid; } Input;
typedef struct { uint64_t step; uint8_t action, mode; uint16_t failing; } Output;
typedef struct { uint32_t patience, calm, waiting, quiet; uint64_t step; uint8_t counts[POINTS], mode, tries; } State;
static const State initial = {60, 600};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t written = 0;
    for (size_t i = 0; i < n; i++, s->step++) {
        uint16_t failing = 0;
        for (int p = 0; p < POINTS; p++) {
            const Limit *limit = &LIMITS[p];
            int16_t value = in[i].values[p];
            if (s->mode == SAFE && !limit->applies_when_safe) s->counts[p] = 0;
            else if (in[i].valid >> p & 1) s->counts[p] = value < limit->low || value > limit->high ? s->counts[p] + (s->counts[p] < UINT8_MAX) : 0;
            if (s->counts[p] >= limit->persistence) failing |= 1 << p;
        }
        s->waiting -= s->waiting > 0;
        s->quiet = failing ? 0 : s->quiet + (s->quiet < UINT32_MAX);
        uint8_t action = NONE;
        if (s->quiet == s->calm) {
            s->tries = 0;
            if (s->mode != SCIENCE) action = RESUME;
        } else if (!s->waiting && s->mode != SAFE) {
            for (const Rule *rule = RULES; rule < RULES + RULE_COUNT; rule++)
                if ((failing & rule->all) == rule->all && (!rule->any || (failing & rule->any))) {
                    action = ++s->tries > 3 ? ENTER_SAFE : rule->action;
                    break;
                }
        }
        if (action == NONE) continue;
        if (action == ENTER_SAFE) s->mode = SAFE;
        else if (action == RESUME) s->mode = SCIENCE;
        else if (action == SHED_LOAD || action == PAYLOAD_OFF) s->mode = STANDBY;
        s->waiting = s->patience;
        out[written++] = (Output){s->step, action, s->mode, failing};
    }
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Readings that swing with the orbit, with single upsets, dropped samples, and excursions that last minutes. */
static void generate(Input *in, size_t n)
{
    int excursion[POINTS] = {0};
    for (size_t i = 0; i < n; i++) {
        in[i].valid = 0;
        for (int p = 0; p < POINTS; p++) {
            excursion[p] = excursion[p] ? excursion[p] - 1 : chance(0.00003) ? exponential(120) : 0;
            double swing = excursion[p] || chance(0.0005) ? 1.1 : 0.6 * sin(i * 2 * M_PI / 5600 + p);
            in[i].values[p] = (LIMITS[p].low + LIMITS[p].high + (swing + 0.05 * normal()) * (LIMITS[p].high - LIMITS[p].low)) / 2;
            in[i].valid |= !chance(0.002) << p;
        }
    }
}
#endif
