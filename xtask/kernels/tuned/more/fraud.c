/* Card payments scored as they come: bursts, unusual amounts, impossible travel and a day's limit, for each card. */
#include "peer.h"

enum { CARDS = 4096, RECENT = 4, KINDS = 6, TYPICAL = 4000 };
enum { APPROVE, REVIEW, DECLINE };
static const int64_t MINUTE = 60000000000, DAY = 86400000000000;
static const uint32_t RISK[KINDS] = {0, 5, 10, 20, 25, 15};
typedef struct { int64_t at; uint32_t card, cents; uint8_t kind; int16_t east_km, north_km; bool is_present; } Input;
typedef struct { uint32_t card, score; uint8_t verdict; } Output;
typedef struct { int64_t recent[RECENT], day, seen_at; uint64_t typical, spent; int16_t east, north; uint8_t next; bool was_seen; } Card;
typedef struct { uint64_t daily_limit; uint32_t review_score; Card cards[CARDS]; } State;
static const State initial = {300000, 40, {[0 ... CARDS - 1] = {.typical = TYPICAL}}};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        REQUIRE(x->kind < KINDS);
        Card *c = &s->cards[x->card % CARDS];
        int64_t at = x->at;
        uint32_t score = RISK[x->kind];
        int64_t oldest = c->recent[c->next];
        c->recent[c->next] = x->at, c->next = (c->next + 1) % RECENT;
        if (SUB(at, oldest) < 10 * MINUTE) score += 35;
        score += x->cents > 8 * c->typical ? 30 : x->cents > 3 * c->typical ? 10 : 0;
        if (x->is_present) {
            if (c->was_seen) {
                int64_t minutes = SUB(at, c->seen_at) / MINUTE, reach = MIN(minutes, 10000) * 15 + 50;
                int64_t east = x->east_km - c->east, north = x->north_km - c->north;
                if (east * east + north * north > reach * reach) score += 50;
            }
            c->was_seen = true, c->seen_at = x->at, c->east = x->east_km, c->north = x->north_km;
        } else if (x->cents < 200) {
            score += 20;
        }
        int64_t rest = x->at % DAY, day = SUB(at, rest < 0 ? rest + DAY : rest);
        if (day != c->day) c->day = day, c->spent = 0;
        if (score >= MUL(s->review_score, 2) || ADD(c->spent, x->cents) > s->daily_limit) {
            out[i] = (Output){x->card, score, DECLINE};
            continue;
        }
        c->spent += x->cents;
        c->typical = (15 * c->typical + x->cents) / 16;
        out[i] = (Output){x->card, score, score >= s->review_score ? REVIEW : APPROVE};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Cards that are used near their homes, and now and then a stolen one that is tried several times far away. */
static void generate(Input *in, size_t n)
{
    int64_t at = 1700000000000000000;
    uint32_t stolen = 0, tries = 0;
    for (size_t i = 0; i < n; i++) {
        at += exponential(6e9);
        if (!tries && chance(0.002)) stolen = below(CARDS), tries = 3 + below(6);
        bool is_theft = tries && chance(0.3);
        uint32_t card = is_theft ? stolen : below(CARDS), kind = is_theft ? 3 + below(3) : zipf(KINDS);
        tries -= is_theft;
        in[i] = (Input){at, card, fmin(lognormal(is_theft ? 30000 : 2500, 0.9), 1e7), kind,
                        card % 64 * 10 + (is_theft ? 3000 : 8 * normal()), card / 64 * 10 + 8 * normal(), kind != 5};
    }
}
#endif
