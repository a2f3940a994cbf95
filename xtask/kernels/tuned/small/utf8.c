/* Decodes UTF-8. A byte that is out of place becomes U+FFFD, and ends any sequence that it interrupts. */
#include "peer.h"

enum { REPLACEMENT = 0xfffd };
typedef struct { uint8_t byte; } Input;
typedef struct { uint32_t code; } Output;
typedef struct { uint32_t code; uint8_t missing; } State;
static const State initial = {0};

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    uint32_t code = s->code;
    uint8_t missing = s->missing;
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        uint8_t byte = in[i].byte;
        if (missing > 0) {
            if ((byte & 0xc0) == 0x80) {
                code = code << 6 | (byte & 0x3f);
                if (--missing == 0) out[written++].code = code;
            } else {
                missing = 0;
                out[written++].code = REPLACEMENT;
            }
        } else if (byte < 0x80) {
            out[written++].code = byte;
        } else if ((byte & 0xe0) == 0xc0) {
            code = byte & 0x1f, missing = 1;
        } else if ((byte & 0xf0) == 0xe0) {
            code = byte & 0x0f, missing = 2;
        } else if ((byte & 0xf8) == 0xf0) {
            code = byte & 0x07, missing = 3;
        } else {
            out[written++].code = REPLACEMENT;
        }
    }
    *s = (State){code, missing};
    return (Progress){n, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Runs of about 40 characters of one length, most of them ASCII, and one damaged byte in 2,000. */
static void generate(Input *in, size_t n)
{
    static const uint8_t lead[] = {0x40, 0xd0, 0xe4, 0xf0};
    size_t trailing = 0;
    for (size_t i = 0; i < n;) {
        if (chance(0.025)) trailing = chance(0.7) ? 0 : 1 + zipf(3);
        in[i++].byte = chance(0.0005) ? 0xff : lead[trailing] + below(4);
        for (size_t k = 0; k < trailing && i < n; k++) in[i++].byte = 0x90 + below(32);
    }
}
#endif
