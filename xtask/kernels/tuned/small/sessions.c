/* Follows 256 connections through a table of transitions, and reports each event that its phase does not allow. */
#include "peer.h"

enum { CLOSED, OPENING, OPEN, CLOSING, BROKEN };
enum { SYN, ACK, DATA, FIN };
static const uint8_t transitions[4][4] = {
    {OPENING, BROKEN, BROKEN, BROKEN},
    {OPENING, OPEN, BROKEN, CLOSED},
    {BROKEN, OPEN, OPEN, CLOSING},
    {BROKEN, CLOSED, CLOSING, CLOSING},
};

typedef struct { uint8_t connection, event; uint16_t size; } Input;
typedef struct { uint32_t bytes; uint8_t connection, phase, event; } Output;
typedef struct { uint8_t phases[256]; uint32_t bytes[256]; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        uint8_t connection = in[i].connection, event = in[i].event, phase = s->phases[connection];
        REQUIRE(event <= FIN);
        uint8_t next = transitions[phase][event];
        if (next == BROKEN) {
            out[written++] = (Output){s->bytes[connection], connection, phase, event};
        } else {
            s->phases[connection] = next;
            s->bytes[connection] = next == CLOSED ? 0 : ADD(s->bytes[connection], in[i].size);
        }
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Sessions of about 25 packets. 2% of the events are drawn at random, whatever the phase. */
static void generate(Input *in, size_t n)
{
    uint8_t phases[256] = {0};
    for (size_t i = 0; i < n; i++) {
        uint8_t connection = zipf(256), phase = phases[connection];
        uint8_t usual = phase == CLOSED ? SYN : phase != OPEN ? ACK : chance(0.05) ? FIN : chance(0.3) ? ACK : DATA;
        uint8_t event = chance(0.02) ? below(4) : usual;
        if (transitions[phase][event] != BROKEN) phases[connection] = transitions[phase][event];
        in[i] = (Input){connection, event, event == DATA ? 40 + below(1460) : 40};
    }
}
#endif
