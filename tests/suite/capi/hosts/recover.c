/* Bad records among the samples are skipped, so the results are those of the samples alone. */
#include "stream.h"

int main(void) {
    static p_sample mixed[2 * SAMPLES];
    static p_main_state state;
    static Results results;
    size_t count = 0, bad = 0;
    read_samples();
    for (size_t i = 0; i < SAMPLES; i++) {
        if (i % 6 == 0 && i < SAMPLES / 2) {
            mixed[count++].value = INT32_MIN;
        }
        mixed[count++] = samples[i];
    }

    p_main_io io = {{mixed, mixed + count}, {results.records, results.records + RESULTS}};
    p_main_init(&state);
    while (p_main_run(&state, &io) == L1_FAULT) {
        CHECK(io.sample.next->value == INT32_MIN && state.fault.kind == L1_FAULT_OVERFLOW);
        CHECK(state.fault.step == (size_t)(io.sample.next - mixed) - bad++);
        p_main_recover(&state);
        CHECK(state.fault.kind == L1_FAULT_NONE);
        io.sample.next++;
    }
    CHECK(bad == count - SAMPLES && state.step_counter == SAMPLES);
    CHECK(p_main_finish(&state, &io) == L1_DONE);
    results.count = (size_t)(io.result.next - results.records);
    print(&results);
    return 0;
}
