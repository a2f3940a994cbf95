/* Scores of 256 keys that all fade at each event, and the greatest of them. */
#include "peer.h"

enum { KEYS = 256 };
typedef struct { uint8_t key; uint16_t weight; } Input;
typedef struct { uint32_t hottest; } Output;
typedef struct { uint32_t score[KEYS]; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i = 0;
    for (; i < n; i++) {
        uint32_t hottest = 0;
        for (int k = 0; k < KEYS; k++) {
            s->score[k] -= s->score[k] >> 6;
            hottest = MAX(hottest, s->score[k]);
        }
        s->score[in[i].key] = ADD(s->score[in[i].key], in[i].weight);
        out[i].hottest = hottest;
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n; i++) in[i] = (Input){zipf(KEYS), below(60000)};
}
#endif
