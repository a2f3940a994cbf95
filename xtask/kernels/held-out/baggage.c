/* Follows bags through an airport's sorter by their tags: screening before loading, the right flight, lost bags, and transit times by pier. */
#include "peer.h"

enum { CHECK_IN, CLEARED, SUSPECT, SORTER, LOADED };
enum { UNKNOWN, UNSCREENED, WRONG_FLIGHT, CIRCLING, LOST, TABLE_FULL, TRANSIT };
enum { SETS = 512, WAYS = 4, PIERS = 6, BINS = 16 };
#define MINUTE INT64_C(60000000000)
typedef struct { int64_t at; uint64_t tag; uint16_t flight; uint8_t point; } Input;
typedef struct { int64_t at; uint64_t subject; uint32_t value; uint8_t kind; } Output;
typedef struct { uint64_t tag; int64_t entered; uint16_t flight; uint8_t laps; bool cleared; } Bag;
typedef struct { uint32_t minutes[BINS], count; int64_t since; } Pier;
typedef struct { int64_t lost_after, report_every; Bag bags[SETS * WAYS]; Pier piers[PIERS]; uint32_t sweep; } State;
static const State initial = {25 * MINUTE, 10 * MINUTE};

#define REPORT(subject, value, kind) (out[written++] = (Output){p->at, subject, value, kind})

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        const Input *p = &in[i];
        int64_t at = p->at;
        REQUIRE(p->point <= LOADED);
        Bag *old = &s->bags[s->sweep];
        if (old->tag && SUB(at, old->entered) > s->lost_after) REPORT(old->tag, old->flight, LOST), old->tag = 0;
        s->sweep = (s->sweep + 1) % (SETS * WAYS);
        if (!p->tag) continue;

        Bag *set = &s->bags[(p->tag * 0x9e3779b97f4a7c15 >> 55) * WAYS], *bag = NULL;
        uint64_t wanted = p->point == CHECK_IN ? 0 : p->tag;
        for (int way = 0; way < WAYS && !bag; way++)
            if (set[way].tag == wanted) bag = &set[way];
        if (!bag) {
            REPORT(p->tag, p->point, p->point == CHECK_IN ? TABLE_FULL : UNKNOWN);
            continue;
        }
        switch (p->point) {
        case CHECK_IN: *bag = (Bag){p->tag, at, p->flight}; break;
        case CLEARED:
        case SUSPECT: bag->cleared = p->point == CLEARED; break;
        case SORTER:
            if (bag->laps == 3) REPORT(bag->tag, bag->flight, CIRCLING);
            if (bag->laps < UINT8_MAX) bag->laps++;
            break;
        default:
            if (!bag->cleared) REPORT(bag->tag, p->flight, UNSCREENED);
            else if (p->flight != bag->flight) REPORT(bag->tag, p->flight, WRONG_FLIGHT);
            else {
                Pier *pier = &s->piers[bag->flight % PIERS];
                int64_t minutes = SUB(at, bag->entered) / MINUTE;
                if (!pier->count) pier->since = at;
                pier->count = ADD(pier->count, 1); /* no bin exceeds the count */
                pier->minutes[MIN(MAX(minutes, 0), BINS - 1)]++;
                if (SUB(at, pier->since) >= s->report_every) {
                    uint64_t within = 0;
                    uint32_t bin = 0;
                    while (within * 20 < pier->count * UINT64_C(19)) within += pier->minutes[bin++];
                    REPORT(bag->flight % PIERS, bin, TRANSIT);
                    *pier = (Pier){0};
                }
            }
            bag->tag = 0;
        }
    }
fault:
    return (Progress){i, written};
}

PEER(2, NO_FLUSH, 0)

#ifdef GENERATOR
/* Some 400 bags in the system at once. A few are misread, searched, sent round again, loaded wrongly or never seen again. */
static void generate(Input *in, size_t n)
{
    enum { INSIDE = 400 };
    struct { double due; uint64_t tag; uint16_t flight; uint8_t point; } bags[INSIDE] = {{0}};
    uint64_t serial = 0;
    for (int k = 0; k < INSIDE; k++) bags[k].due = 480 * uniform();
    for (size_t i = 0; i < n; i++) {
        __auto_type b = &bags[0];
        for (int k = 1; k < INSIDE; k++) if (bags[k].due < b->due) b = &bags[k];
        if (b->point == CHECK_IN) b->tag = (100 + 25 * zipf(12)) * 1000000 + ++serial % 1000000, b->flight = 100 + (int)(b->due / 120) % 900 + below(40);
        bool misread = (b->point == SORTER && chance(0.015)) || chance(0.0003), misloaded = b->point == LOADED && chance(0.001);
        in[i] = (Input){INT64_C(1700000000000000000) + (int64_t)(b->due * 1e9), misread ? 0 : b->tag, b->flight + misloaded, b->point};
        switch (b->point) {
        case CHECK_IN: b->point = chance(0.05) ? SUSPECT : CLEARED; break;
        case SUSPECT: b->point = chance(0.01) ? SORTER : CLEARED, b->due += 150; break;
        case CLEARED: b->point = SORTER; break;
        case SORTER: b->point = chance(0.12) ? SORTER : LOADED; break;
        default: b->point = CHECK_IN;
        }
        if (chance(0.0005)) b->point = CHECK_IN;
        b->due += lognormal(110, 0.3);
    }
}
#endif
