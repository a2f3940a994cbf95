/* Statistics of a call centre's eight queues for each quarter of an hour: service level, abandonment, waits and handling time. */
#include "peer.h"

enum { ARRIVE, ANSWER, ABANDON, FINISH };
enum { QUEUES = 8, LINES = 512 };
#define SECOND INT64_C(1000000000)
#define QUARTER (900 * SECOND)
static const int64_t BUCKETS[7] = {5 * SECOND, 10 * SECOND, 20 * SECOND, 40 * SECOND, 80 * SECOND, 160 * SECOND, 320 * SECOND};
typedef struct { int64_t at; uint16_t line; uint8_t queue, event; } Input;
typedef struct { int64_t end, handling, ninetieth; uint32_t offered; float service, abandonment; uint16_t longest_queue; uint8_t queue; } Output;
typedef struct { int64_t since; uint8_t queue; } Line;
typedef struct { uint32_t offered, answered, prompt, abandoned, finished; int64_t talk; uint16_t longest_queue; uint32_t waits[8]; } Tally;
typedef struct { int64_t promise, end; Line lines[LINES]; Tally tallies[QUEUES]; uint16_t waiting[QUEUES]; } State;
static const State initial = {.promise = 20 * SECOND};

/* The edge of the bucket that holds the 90th percentile of the waits. */
static inline int64_t ninetieth(const Tally *t)
{
    uint64_t seen = 0;
    for (int b = 0; b < 7; b++) {
        seen += t->waits[b];
        if (10 * seen >= 9ull * t->answered) return BUCKETS[b];
    }
    return 640 * SECOND;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0, complete = 0;
    for (i = 0; i < n; i++, complete = written) {
        const Input *c = &in[i];
        REQUIRE(c->event <= FINISH);
        if (c->at >= s->end) {
            for (int q = 0; q < QUEUES; q++) {
                Tally *t = &s->tallies[q];
                if (t->offered) {
                    uint32_t calls = ADD(t->answered, t->abandoned);
                    float ended = MAX(calls, 1);
                    out[written++] = (Output){s->end, t->talk / MAX(t->finished, 1), ninetieth(t), t->offered, t->prompt / ended,
                                              t->abandoned / ended, t->longest_queue, q};
                }
                *t = (Tally){.longest_queue = s->waiting[q]};
            }
            s->end = ADD(c->at - c->at % QUARTER, QUARTER);
        }
        REQUIRE(c->line < LINES);
        Line *line = &s->lines[c->line];
        uint8_t q = c->event == ARRIVE ? c->queue : line->queue;
        REQUIRE(q < QUEUES);
        Tally *t = &s->tallies[q];
        switch (c->event) {
        case ARRIVE:
            s->waiting[q] = ADD(s->waiting[q], 1);
            t->offered = ADD(t->offered, 1);
            t->longest_queue = MAX(t->longest_queue, s->waiting[q]);
            break;
        case ANSWER: {
            s->waiting[q] = SUB(s->waiting[q], 1);
            int64_t wait = SUB(c->at, line->since);
            t->answered = ADD(t->answered, 1);
            if (wait <= s->promise) t->prompt++;
            int bucket = 0;
            for (int b = 0; b < 7; b++) bucket += wait > BUCKETS[b];
            t->waits[bucket]++;
            break;
        }
        case ABANDON:
            s->waiting[q] = SUB(s->waiting[q], 1);
            if (SUB(c->at, line->since) > 5 * SECOND) t->abandoned = ADD(t->abandoned, 1); /* a shorter call is a wrong number */
            break;
        default: {
            int64_t talk = SUB(c->at, line->since);
            t->finished = ADD(t->finished, 1);
            t->talk = ADD(t->talk, talk);
        }
        }
        *line = (Line){c->at, q};
    }
fault:
    return (Progress){i, complete};
}

PEER(QUEUES, NO_FLUSH, 0)

#ifdef GENERATOR
/* Calls come on 300 lines, mostly for a few of the queues. Waits grow at the busy time of day, and some callers give up. */
static void generate(Input *in, size_t n)
{
    enum { USED = 300 };
    struct { double due; int queue, event; } lines[USED] = {0}, *l;
    for (l = lines; l < lines + USED; l++) l->due = exponential(200);
    for (size_t i = 0; i < n; i++) {
        l = lines;
        for (int k = 1; k < USED; k++)
            if (lines[k].due < l->due) l = &lines[k];
        if (l->event == ARRIVE) l->queue = zipf(QUEUES);
        in[i] = (Input){1700000000 * SECOND + (int64_t)(l->due * 1e9), l - lines, l->queue, l->event};
        double busy = 1 + 0.7 * sin(l->due * 7.272e-5);
        if (l->event == ARRIVE) {
            double wait = lognormal(10 * busy, 1), patience = exponential(200);
            l->event = wait < patience ? ANSWER : ABANDON, l->due += fmin(wait, patience);
        } else if (l->event == ANSWER) l->event = FINISH, l->due += lognormal(180, 0.6);
        else l->event = ARRIVE, l->due += exponential(200 / busy);
    }
}
#endif
