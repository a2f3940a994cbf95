/* Times each function beside the C library's, on the same random arguments. Above 1, ours is the faster. */
#include <time.h>

#include "ours.inc"

enum { COUNT = 1 << 14, BATCH = 1024, ROUNDS = 100 };

/* The C twin has the shape of a core's `run`: a function that is not inlined, with a loop over its records. */
#define ARGUMENTS_1(x, i) x[i]
#define ARGUMENTS_2(x, i) x[2 * i], x[2 * i + 1]
#define FUNCTION(name, id, type, libm, arity)                                                             \
    __attribute__((noipa)) static void each_##id(const type *x, type *z, size_t count) {                  \
        for (size_t i = 0; i < count; i++) z[i] = libm(ARGUMENTS_##arity(x, i));                          \
    }                                                                                                     \
    static void libm_##id(const void *in, void *out, size_t count, size_t batch) {                        \
        for (size_t i = 0; i < count; i += batch) each_##id((const type *)in + arity * i, (type *)out + i, batch); \
    }
#include "functions.h"
#undef FUNCTION

static const struct { const char *name, *id; Run *ours, *theirs; size_t size; } functions[] = {
#define FUNCTION(name, id, type, libm, arity) {#name, #id, run_##id, libm_##id, sizeof(type)},
#include "functions.h"
};

static double typical(const char *name) {
    if (!strcmp(name, "asin") || !strcmp(name, "acos")) return between(-1, 1);
    return !strncmp(name, "log", 3) || !strcmp(name, "pow") ? between(0.01, 10) : between(-5, 5);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void) {
    static union { float narrow[2 * COUNT]; double wide[2 * COUNT]; } in, out;
    size_t count = sizeof functions / sizeof *functions;
    double logs[2] = {0};
    printf("%-10s %8s %8s %6s | %8s %8s %6s\n", "ns a value", "libm", "batches", "", "libm", "single", "");
    for (size_t f = 0; f < count; f++) {
        for (int i = 0; i < 2 * COUNT; i++)
            if (functions[f].size == 4) in.narrow[i] = typical(functions[f].name);
            else in.wide[i] = typical(functions[f].name);
        double best[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
        for (int round = 0; round < 4 * ROUNDS; round++) {
            double start = now();
            (round % 2 ? functions[f].ours : functions[f].theirs)(&in, &out, COUNT, round & 2 ? 1 : BATCH);
            best[round % 4] = fmin(best[round % 4], (now() - start) / COUNT);
        }
        printf("%-10s %8.2f %8.2f %5.2fx | %8.2f %8.2f %5.2fx\n", functions[f].id, best[0], best[1], best[0] / best[1], best[2],
               best[3], best[2] / best[3]);
        logs[0] += log(best[0] / best[1]), logs[1] += log(best[2] / best[3]);
    }
    printf("%-28s %5.2fx | %23.2fx\n", "geomean", exp(logs[0] / count), exp(logs[1] / count));
}
