/* Surveillance of an order log: open orders are matched to their ends, and a trader who pulls large orders just after trading against them is flagged. */
#include "peer.h"

enum { SLOTS = 4096, TRADERS = 128 };
enum { NEW, CANCEL, FILL };
enum { UNKNOWN, SPOOFING, CHURNING };
typedef struct { uint64_t at_us, id; uint32_t size; uint8_t trader, kind; bool is_buy; } Input;
typedef struct { uint64_t at_us; uint8_t trader, finding; uint32_t score; } Output;
typedef struct { uint64_t id, placed_us; uint32_t left; uint8_t trader; bool is_buy; } Open;
typedef struct { uint64_t filled_us[2], resting[2]; uint32_t messages, fills, score; } Trader;
typedef struct { uint32_t large; uint64_t fleeting_us; Open open[SLOTS]; Trader traders[TRADERS]; } State;
static const State initial = {1000, 500000};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        Input x = in[i];
        Open *o = &s->open[x.id % SLOTS]; /* ids rise by one, so an order keeps its slot until 4,096 more have come */
        if (x.kind == NEW) {
            REQUIRE(x.trader < TRADERS);
            if (o->left) s->traders[o->trader].resting[o->is_buy] -= o->left;
            *o = (Open){x.id, x.at_us, x.size, x.trader, x.is_buy};
            Trader *t = &s->traders[x.trader];
            t->resting[x.is_buy] += x.size, t->messages = ADD(t->messages, 1);
            continue;
        }
        if (o->id != x.id || !o->left) {
            out[written++] = (Output){x.at_us, x.trader, UNKNOWN, 0};
            continue;
        }
        Trader *t = &s->traders[o->trader];
        int side = o->is_buy;
        uint32_t gone = x.kind == FILL ? MIN(x.size, o->left) : o->left;
        o->left -= gone, t->resting[side] -= gone;
        if (x.kind == FILL) {
            t->fills = ADD(t->fills, 1);
            if (t->resting[!side] > 3 * t->resting[side] + s->large) t->filled_us[side] = x.at_us;
            continue;
        }
        t->messages = ADD(t->messages, 1);
        if (gone >= s->large && SUB(x.at_us, o->placed_us) < s->fleeting_us && t->filled_us[!side] > o->placed_us) {
            t->score = ADD(t->score, 10);
            if (t->score >= 30) out[written++] = (Output){x.at_us, o->trader, SPOOFING, t->score};
        } else if (t->messages >= 500) {
            if (t->fills < 15) out[written++] = (Output){x.at_us, o->trader, CHURNING, t->fills};
            t->messages = t->fills = 0, t->score /= 2;
        }
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* About 300 open orders, most of which are soon cancelled. One trader now and then leans on a side to trade on the other. */
static void generate(Input *in, size_t n)
{
    Input live[600], lean = {0}, bait = {0};
    uint64_t now = 0, id = 0;
    int count = 0, trick = 0;
    for (size_t i = 0; i < n; i++) {
        now += 1 + exponential(300);
        if (trick ? chance(0.1) : chance(0.0005)) {
            if (trick == 0) in[i] = lean = (Input){now, ++id, 5000 + below(5000), 77, NEW, chance(0.5)};
            else if (trick == 1) in[i] = bait = (Input){now, ++id, 200, 77, NEW, !lean.is_buy};
            else in[i] = trick == 2 ? bait : lean, in[i].kind = trick == 2 ? FILL : CANCEL;
            trick = (trick + 1) % 4;
        } else if (below(600) >= count) {
            in[i] = live[count++] = (Input){now, ++id, 1 + lognormal(200, 0.9), zipf(TRADERS), NEW, chance(0.5)};
        } else {
            int k = below(count);
            in[i] = live[k], in[i].kind = chance(in[i].trader % 8 == 3 ? 0.03 : 0.15) ? FILL : CANCEL;
            if (in[i].kind == FILL && in[i].size > 100 && chance(0.4)) in[i].size = 100, live[k].size -= 100;
            else live[k] = live[--count];
        }
        in[i].at_us = now;
    }
}
#endif
