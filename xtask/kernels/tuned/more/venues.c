/* The best bid and offer of 64 symbols over eight venues: stale quotes drop out, and each change, lock or cross is reported. */
#include "peer.h"

enum { SYMBOLS = 64, VENUES = 8 };
enum { NORMAL, LOCKED, CROSSED, ONE_SIDED };
typedef struct { uint64_t at_us; uint32_t bid, ask, bid_size, ask_size; uint8_t symbol, venue; } Input;
typedef struct { uint8_t symbol, market; uint32_t bid, ask, bid_size, ask_size; bool is_wide; } Output;
typedef struct { uint32_t bid, ask, bid_size, ask_size; } Top;
typedef struct { Top tops[VENUES], shown; float usual_spread; uint64_t heard_us[VENUES]; } Book;
typedef struct { uint64_t stale_us; Book books[SYMBOLS]; } State;
static const State initial = {5000000, {[0 ... SYMBOLS - 1] = {{[0 ... VENUES - 1] = {0, UINT32_MAX}}, {0, UINT32_MAX}, 4}}};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        const Input *q = &in[i];
        REQUIRE(q->symbol < SYMBOLS && q->venue < VENUES);
        Book *book = &s->books[q->symbol];
        book->tops[q->venue] = (Top){q->bid_size ? q->bid : 0, q->ask_size ? q->ask : UINT32_MAX, q->bid_size, q->ask_size};
        book->heard_us[q->venue] = q->at_us;
        Top all = {0, UINT32_MAX};
        for (int venue = 0; venue < VENUES; venue++) {
            if (SUB((uint64_t)q->at_us, book->heard_us[venue]) > s->stale_us) continue;
            const Top *top = &book->tops[venue];
            if (top->bid > all.bid) all.bid = top->bid, all.bid_size = top->bid_size;
            else if (top->bid == all.bid) all.bid_size = ADD(all.bid_size, top->bid_size);
            if (top->ask < all.ask) all.ask = top->ask, all.ask_size = top->ask_size;
            else if (top->ask == all.ask) all.ask_size = ADD(all.ask_size, top->ask_size);
        }
        const Top *shown = &book->shown;
        if (all.bid == shown->bid && all.ask == shown->ask && all.bid_size == shown->bid_size && all.ask_size == shown->ask_size) continue;
        book->shown = all;
        uint8_t market = !all.bid || all.ask == UINT32_MAX ? ONE_SIDED : all.bid > all.ask ? CROSSED : all.bid == all.ask ? LOCKED : NORMAL;
        bool is_wide = false;
        if (market == NORMAL) {
            float spread = all.ask - all.bid;
            is_wide = spread > 2 * book->usual_spread;
            book->usual_spread += 0.02f * (spread - book->usual_spread);
        }
        out[written++] = (Output){q->symbol, market, all.bid, all.ask, all.bid_size, all.ask_size, is_wide};
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Prices that wander by fractions of a tick. A few symbols and venues send most quotes, and a side is sometimes pulled. */
static void generate(Input *in, size_t n)
{
    double price[SYMBOLS];
    uint64_t now = 0;
    for (int k = 0; k < SYMBOLS; k++) price[k] = lognormal(8000, 0.7);
    for (size_t i = 0; i < n; i++) {
        int k = zipf(SYMBOLS);
        price[k] += 0.15 * normal();
        now += 1 + exponential(500);
        in[i] = (Input){now, floor(price[k] - 0.5 - exponential(1.2)), ceil(price[k] + 0.5 + exponential(1.2)), chance(0.01) ? 0 : 100 * (1 + zipf(20)),
                        chance(0.01) ? 0 : 100 * (1 + zipf(20)), k, zipf(VENUES)};
    }
}
#endif
