/* For hosts of any program `p` that reads `sample(value: i32)` and writes `result(value: i64)`. */
#include <string.h>

#include "check.h"
#include "p.h"

enum { SAMPLES = 300, RESULTS = (SAMPLES + 1) * P_MAIN_RESULT_MAX };

typedef struct {
    p_result records[RESULTS];
    size_t count;
} Results;

static p_sample samples[SAMPLES];

static inline void read_samples(void) {
    for (int i = 0; i < SAMPLES; i++) {
        CHECK(scanf("%d", &samples[i].value) == 1);
    }
}

/* Runs some samples in one call, or with `finishes` the `finally` code, and adds what comes out. */
static inline void call(p_main_state *state, size_t first, size_t end, bool finishes, Results *results) {
    p_main_io io = {{samples + first, samples + end}, {results->records + results->count, results->records + RESULTS}};
    CHECK((finishes ? p_main_finish : p_main_run)(state, &io) == L1_DONE);
    CHECK(io.sample.next == samples + end);
    results->count = (size_t)(io.result.next - results->records);
}

static inline void run_whole(p_main_state *state, size_t count, Results *results) {
    results->count = 0;
    p_main_init(state);
    call(state, 0, count, false, results);
    call(state, count, count, true, results);
}

static inline bool same(const Results *a, const Results *b) {
    return a->count == b->count && !memcmp(a->records, b->records, a->count * sizeof *a->records);
}

static inline void print(const Results *results) {
    for (size_t i = 0; i < results->count; i++) {
        printf("%lld\n", (long long)results->records[i].value);
    }
}
