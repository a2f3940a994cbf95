/* A TCP sender's congestion control: the round-trip estimate, slow start, fast recovery and timeouts. */
#include "peer.h"

enum { SEGMENT = 1460 };
enum { ACK, DUPLICATE, MARKED, TIMEOUT };
enum { SLOW_START, AVOIDANCE, RECOVERY };
typedef struct { uint8_t event; uint32_t acked, rtt_us, peer_window; } Input;
typedef struct { uint32_t window, timeout_us, bytes_per_ms; uint8_t phase; } Output;
typedef struct { uint32_t least_timeout_us, largest_window, size, threshold, credit, smooth, spread; uint8_t back_off, phase, duplicates; bool has_rtt; } State;
static const State initial = {200000, 4000000, 10 * SEGMENT, UINT32_MAX};

static inline void halve(State *s) { s->threshold = MAX(s->size / 2, 2 * SEGMENT); }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        REQUIRE(x->event <= TIMEOUT);
        switch (x->event) {
        case ACK:
            s->duplicates = 0;
            if (x->rtt_us && s->has_rtt) {
                uint32_t spread = MUL(s->spread, 3), smooth = MUL(s->smooth, 7);
                s->spread = (ADD(spread, MAX(s->smooth, x->rtt_us)) - MIN(s->smooth, x->rtt_us)) / 4;
                s->smooth = ADD(smooth, x->rtt_us) / 8, s->back_off = 0;
            } else if (x->rtt_us) {
                s->spread = x->rtt_us / 2, s->smooth = x->rtt_us, s->has_rtt = true, s->back_off = 0;
            }
            if (s->phase == SLOW_START) {
                s->size = ADD(s->size, MIN(x->acked, 2 * SEGMENT));
                if (s->size >= s->threshold) s->phase = AVOIDANCE;
            } else if (s->phase == AVOIDANCE) {
                s->credit = ADD(s->credit, x->acked);
                if (s->credit >= s->size) s->credit -= s->size, s->size = ADD(s->size, SEGMENT);
            } else {
                s->size = s->threshold, s->credit = 0, s->phase = AVOIDANCE;
            }
            break;
        case DUPLICATE:
            s->duplicates += s->duplicates < UINT8_MAX;
            if (s->phase == RECOVERY) s->size = ADD(s->size, SEGMENT);
            else if (s->duplicates == 3) halve(s), s->size = s->threshold + 3 * SEGMENT, s->phase = RECOVERY;
            break;
        case MARKED:
            if (s->phase != RECOVERY) halve(s), s->size = s->threshold, s->phase = AVOIDANCE;
            break;
        default:
            halve(s), s->size = SEGMENT, s->phase = SLOW_START, s->back_off = MIN(s->back_off + 1, 8);
        }
        s->size = MIN(s->size, s->largest_window);
        uint32_t usable = MIN(s->size, x->peer_window), base = 1000000;
        if (s->has_rtt) {
            uint32_t margin = MUL(s->spread, 4), sum = ADD(s->smooth, margin);
            base = MAX(sum, s->least_timeout_us);
        }
        uint64_t rate = (uint64_t)usable * 1250 / (s->has_rtt ? MAX(s->smooth, 1) : 100000);
        out[i] = (Output){usable, MIN((uint64_t)base << s->back_off, 60000000), MIN(rate, UINT32_MAX), s->phase};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A long download over a path whose queue fills and drains, with a loss in every few hundred segments. */
static void generate(Input *in, size_t n)
{
    double queue = 0;
    int duplicates = 0;
    for (size_t i = 0; i < n; i++) {
        if (!duplicates && chance(0.003)) duplicates = 1 + below(12), queue /= 2;
        queue += 20 * uniform();
        uint8_t event = duplicates ? DUPLICATE : chance(0.0002) ? TIMEOUT : chance(0.001) ? MARKED : ACK;
        duplicates -= duplicates > 0;
        in[i] = (Input){event, event == ACK ? SEGMENT * (1 + chance(0.8)) : 0,
                        event == ACK && chance(0.9) ? 28000 + queue + exponential(900) : 0, 262144 - SEGMENT * zipf(100)};
    }
}
#endif
