/* What both drivers share: the generated cores behind one signature, and random numbers. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ours.h"

/* Runs `count` records of a core, in calls of `batch`. */
typedef void Run(const void *in, void *out, size_t count, size_t batch);

#define FUNCTION(name, id, type, libm, arity)                                      \
    static void run_##id(const void *in, void *out, size_t count, size_t batch) {  \
        static ours_##id##_state state;                                            \
        ours_##id##_io io = {{in, in}, {out, (ours_##id##_out *)out + count}};     \
        ours_##id##_init(&state);                                                  \
        for (size_t done = 0; done < count; done += batch) {                       \
            io.id##_in.end += batch;                                               \
            if (ours_##id##_run(&state, &io) != L1_DONE) abort();                  \
        }                                                                          \
    }
#include "functions.h"
#undef FUNCTION

/* Marsaglia's xorshift, with a multiplication to mix its low bits. */
static uint64_t random_bits(void) {
    static uint64_t x = 1;
    x ^= x >> 12, x ^= x << 25, x ^= x >> 27;
    return x * 0x2545F4914F6CDD1D;
}

static double between(double low, double high) { return low + (high - low) * (random_bits() >> 11) * 0x1p-53; }
