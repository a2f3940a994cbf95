/* Checks orders before they reach a market: size, a price collar, position and credit limits, a throttle and a kill switch. */
#include <stdlib.h>

#include "peer.h"

enum { ACCOUNTS = 256, PRODUCTS = 32 };
enum { ORDER, TRADE };
enum { ACCEPTED, KILLED, THROTTLED, SIZE, COLLAR, POSITION, CREDIT };
typedef struct { uint64_t at_us; uint32_t price, size; uint16_t account; uint8_t product, kind; bool is_buy; } Input;
typedef struct { uint16_t account; uint8_t verdict; int64_t exposure; } Output;
typedef struct { uint64_t window_us, killed_until_us; int64_t exposure; uint32_t sent, strikes; int32_t positions[PRODUCTS]; } Account;
typedef struct { uint32_t largest, burst; uint64_t collar_bp; int64_t position_limit, credit; uint32_t last[PRODUCTS]; Account accounts[ACCOUNTS]; } State;
static const State initial = {5000, 20, 200, 20000, 4000000000};

/* Negative for a fault. */
static inline int judge(State *s, Account *a, const Input *x)
{
    if (a->sent > s->burst) return THROTTLED;
    if (!x->size || x->size > s->largest) return SIZE;
    REQUIRE(x->product < PRODUCTS);
    int64_t reference = s->last[x->product], through = x->is_buy ? x->price - reference : reference - x->price;
    if (reference && (uint64_t)MAX(through, 0) * 10000 > MUL(s->collar_bp, reference)) return COLLAR;
    int64_t before = a->positions[x->product], after = x->is_buy ? before + x->size : before - x->size, growth = llabs(after) - llabs(before);
    if (llabs(after) > s->position_limit) return POSITION;
    int64_t cost = MUL(growth, x->price), exposure = ADD(a->exposure, cost);
    if (exposure > s->credit && growth > 0) return CREDIT;
    REQUIRE(after == (int32_t)after);
    a->positions[x->product] = after, a->exposure = exposure;
    return ACCEPTED;
fault:
    return -1;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        if (x->kind == TRADE) {
            REQUIRE(x->product < PRODUCTS);
            s->last[x->product] = x->price;
            continue;
        }
        REQUIRE(x->account < ACCOUNTS);
        Account *a = &s->accounts[x->account];
        int verdict = KILLED;
        if (x->at_us >= a->killed_until_us) {
            if (SUB(x->at_us, a->window_us) >= 100000) a->window_us = x->at_us, a->sent = 0;
            a->sent = ADD(a->sent, 1);
            verdict = judge(s, a, x);
            REQUIRE(verdict >= 0);
            a->strikes = verdict == ACCEPTED ? 0 : ADD(a->strikes, 1);
            if (a->strikes >= 8) a->killed_until_us = ADD(x->at_us, 1000000);
        }
        out[written++] = (Output){x->account, verdict, a->exposure};
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A few accounts and products make most orders. Some are mistyped, and now and then a program runs away. */
static void generate(Input *in, size_t n)
{
    double price[PRODUCTS];
    uint64_t now = 0;
    int runaway = 0, culprit = 0;
    for (int k = 0; k < PRODUCTS; k++) price[k] = lognormal(20000, 0.6);
    for (size_t i = 0; i < n; i++) {
        if (runaway) runaway--;
        else if (chance(0.0001)) runaway = 200, culprit = below(ACCOUNTS);
        int k = zipf(PRODUCTS);
        price[k] *= 1 + 0.0002 * normal();
        now += 1 + exponential(runaway ? 200 : 1000);
        in[i] = (Input){now, price[k] * (1 + (chance(0.004) ? 0.1 : 0.002) * normal()), 1 + lognormal(150, 1.2),
                        runaway && chance(0.8) ? culprit : zipf(ACCOUNTS), k, chance(0.25), chance(0.5)};
    }
}
#endif
