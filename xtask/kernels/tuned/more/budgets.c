/* Service objectives from a request log: for each endpoint, latency buckets and error budgets that burn fast or slowly. */
#include "peer.h"

enum { ENDPOINTS = 128, SLOTS = 2 * ENDPOINTS, BUCKETS = 16 };
enum { NONE, TICKET, URGENT };
typedef struct { uint64_t at_ms; uint32_t endpoint, micros; uint16_t status; } Input;
typedef struct { uint32_t endpoint, requests, bad, p95_us; float burn; uint8_t page; } Output;
typedef struct { uint64_t ends_ms; uint32_t key, requests, bad, buckets[BUCKETS]; float fast, slow; bool is_used; } Objective;
typedef struct { uint64_t period_ms; uint32_t slow_us; float budget; uint32_t count; Objective slots[SLOTS]; } State;
static const State initial = {10000, 300000, 0.01f};

static inline uint32_t percentile(const Objective *o)
{
    uint64_t seen = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        if ((seen += o->buckets[bucket]) * 100 >= o->requests * 95ull) return 256 << bucket;
    return UINT32_MAX;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        if (x->status >= 400 && x->status < 500) continue;
        uint32_t at = x->endpoint * 0x9e3779b1u >> 24;
        while (s->slots[at].is_used && s->slots[at].key != x->endpoint) at = (at + 1) % SLOTS;
        Objective *o = &s->slots[at];
        if (!o->is_used) {
            REQUIRE(s->count < ENDPOINTS);
            s->count++, o->is_used = true, o->key = x->endpoint;
        }
        if (x->at_ms >= o->ends_ms) {
            if (o->requests) {
                float burn = (float)o->bad / o->requests / s->budget;
                o->fast += 0.3f * (burn - o->fast), o->slow += 0.03f * (burn - o->slow);
                uint8_t page = o->fast > 14 && o->slow > 3 ? URGENT : o->slow > 2 ? TICKET : NONE;
                out[written++] = (Output){x->endpoint, o->requests, o->bad, percentile(o), o->fast, page};
                o->requests = o->bad = 0;
                memset(o->buckets, 0, sizeof o->buckets);
            }
            o->ends_ms = ADD(x->at_ms, s->period_ms);
        }
        o->requests = ADD(o->requests, 1);
        o->bad += x->status >= 500 || x->micros > s->slow_us;
        int bucket = x->micros >> 8 ? 32 - __builtin_clz(x->micros >> 8) : 0;
        o->buckets[MIN(bucket, BUCKETS - 1)]++;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Ninety endpoints with their own speeds, of which a few take most requests, and incidents that slow and break one. */
static void generate(Input *in, size_t n)
{
    uint32_t name[90];
    double typical[90], now = 0;
    int incident = 0, victim = 0;
    for (int k = 0; k < 90; k++) name[k] = random_bits(), typical[k] = lognormal(20000, 0.8);
    for (size_t i = 0; i < n; i++) {
        if (incident) incident--;
        else if (chance(0.00003)) incident = 20000, victim = zipf(90);
        int k = zipf(90);
        bool is_hit = incident && k == victim;
        now += exponential(2);
        in[i] = (Input){now, name[k], lognormal(typical[k] * (is_hit ? 6 : 1), 0.7), chance(is_hit ? 0.2 : 0.002) ? 503 : chance(0.03) ? 404 : chance(0.1) ? 304 : 200};
    }
}
#endif
