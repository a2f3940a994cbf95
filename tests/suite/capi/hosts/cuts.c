/* However a stream is cut into calls, and however little room they get, the results are the same. */
#include "stream.h"

enum { SHORT = 11 };

static p_main_state state;
static Results whole, cut;

static void every_cut_of_a_short_stream(void) {
    run_whole(&state, SHORT, &whole);
    for (unsigned cuts = 0; cuts < 1u << SHORT; cuts++) {
        size_t first = 0;
        cut.count = 0;
        p_main_init(&state);
        for (size_t end = 0; end <= SHORT; end++) {
            if (end == SHORT || cuts >> end & 1) {
                call(&state, first, end, false, &cut);
                first = end;
            }
        }
        call(&state, SHORT, SHORT, true, &cut);
        CHECK(same(&cut, &whole));
    }
}

static void in_pieces(size_t length, size_t room) {
    p_main_io io = {{samples, samples}, {cut.records, cut.records}};
    p_main_init(&state);
    while (io.sample.next < samples + SAMPLES) {
        size_t left = (size_t)(samples + SAMPLES - io.sample.next);
        size_t free = (size_t)(cut.records + RESULTS - io.result.next);
        const p_sample *before = io.sample.next;
        io.sample.end = io.sample.next + (length < left ? length : left);
        io.result.end = io.result.next + (room < free ? room : free);
        l1_status status = p_main_run(&state, &io);
        CHECK(status == (io.sample.next == io.sample.end ? L1_DONE : L1_FULL));
        CHECK(status == L1_DONE || io.result.end - io.result.next < P_MAIN_RESULT_MAX);
        CHECK(io.sample.next > before && io.result.next <= io.result.end);
    }
    cut.count = (size_t)(io.result.next - cut.records);
    call(&state, SAMPLES, SAMPLES, true, &cut);
    CHECK(same(&cut, &whole));
}

int main(void) {
    read_samples();
    every_cut_of_a_short_stream();
    run_whole(&state, SAMPLES, &whole);
    for (size_t length = 1; length <= SAMPLES; length++) {
        for (size_t room = P_MAIN_RESULT_MAX; room < 2 * RESULTS; room += 1 + room / 4) {
            in_pieces(length, room);
        }
    }
    print(&whole);
    return 0;
}
