/* Receives bytes from a serial line that is sampled eight times for each bit. */
#include "peer.h"

enum { IDLE, START, DATA, STOP };
enum { SAMPLES = 8 };
typedef struct { bool high; } Input;
typedef struct { uint8_t byte; bool framed; } Output;
typedef struct { uint8_t phase, wait, count, bits; } State;
static const State initial = {.phase = IDLE};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    uint8_t phase = s->phase, wait = s->wait, count = s->count, bits = s->bits;
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        bool high = in[i].high;
        if (phase == IDLE) {
            if (!high) phase = START, wait = SAMPLES / 2;
            continue;
        }
        if (--wait > 0) continue;
        wait = SAMPLES;
        if (phase == START) {
            phase = high ? IDLE : DATA;
            count = 0;
        } else if (phase == DATA) {
            bits = bits >> 1 | high << 7;
            if (++count == 8) phase = STOP;
        } else {
            out[written++] = (Output){bits, high};
            phase = IDLE;
        }
    }
    *s = (State){phase, wait, count, bits};
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Random bytes with pauses between some of them, and a glitch in one sample of 5,000. */
static void generate(Input *in, size_t n)
{
    for (size_t i = 0; i < n;) {
        unsigned frame = 1 << 9 | below(256) << 1;
        for (int k = 0; k < 10 * SAMPLES && i < n; k++) in[i++].high = (frame >> k / SAMPLES & 1) != chance(0.0002);
        for (int pause = chance(0.3) ? exponential(60) : 0; pause > 0 && i < n; pause--) in[i++].high = true;
    }
}
#endif
