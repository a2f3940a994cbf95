/* What each call promises, in each phase of an instance. */
#include <string.h>

#include "check.h"
#include "risk.h"

static const risk_trade trades[] = {
    {RISK_SIDE_BUY, 2.0, 1500}, {RISK_SIDE_SELL, 4.0, 100}, {RISK_SIDE_BUY, 1.0, INT64_MAX}, {2, 1.0, 1},
};
static risk_main_state state;
static risk_breach breaches[4];
static risk_summary summaries[1];

static risk_main_io buffers(int first, int end, int room) {
    risk_main_io io = {{trades + first, trades + end}, {breaches, breaches + room}, {summaries, summaries + 1}};
    return io;
}

static void runs_and_finishes(void) {
    risk_main_io io = buffers(0, 2, 1);
    memset(&state, 0xA5, sizeof state);
    risk_main_init(&state);
    CHECK(state.params.limit == 1000 && state.book.position == 0 && state.fault.kind == L1_FAULT_NONE);

    CHECK(risk_main_run(&state, &io) == L1_FULL);
    CHECK(io.trade.next == trades + 1 && io.breach.next == breaches + 1 && breaches[0].position == 1500);
    CHECK(risk_main_run(&state, &io) == L1_FULL && state.step_counter == 1);

    state.params.limit = 1400;
    io.breach.next = breaches;
    CHECK(risk_main_run(&state, &io) == L1_DONE && io.breach.next == breaches);
    CHECK(state.step_counter == 2 && state.book.position == 1400);

    io.summary.end = summaries;
    CHECK(risk_main_finish(&state, &io) == L1_FULL && io.summary.next == summaries);
    io.summary.end = summaries + 1;
    CHECK(risk_main_finish(&state, &io) == L1_DONE && io.summary.next == summaries + 1);
    CHECK(summaries[0].position == 1400 && summaries[0].cash == -2600.0);

    io = buffers(0, 2, 4);
    CHECK(risk_main_finish(&state, &io) == L1_DONE && io.summary.next == summaries);
    CHECK(risk_main_run(&state, &io) == L1_FAULT && state.fault.kind == L1_FAULT_STATE && io.trade.next == trades);
}

static void needs_no_room_without_input(void) {
    risk_main_io io = buffers(0, 0, 0);
    risk_main_init(&state);
    CHECK(risk_main_run(&state, &io) == L1_DONE);
}

static void stays_faulted(void) {
    risk_main_io io = buffers(0, 4, 4);
    risk_main_init(&state);
    for (int call = 0; call < 2; call++) {
        CHECK(risk_main_run(&state, &io) == L1_FAULT && risk_main_finish(&state, &io) == L1_FAULT);
        CHECK(io.trade.next == trades + 2 && io.breach.next == breaches + 2 && io.summary.next == summaries);
        CHECK(state.fault.kind == L1_FAULT_OVERFLOW && state.fault.step == 2);
        CHECK(state.fault.line == 19 && state.fault.column == 18);
    }
    io = buffers(3, 4, 4);
    risk_main_init(&state);
    CHECK(risk_main_run(&state, &io) == L1_FAULT && state.fault.kind == L1_FAULT_INPUT);
    CHECK(state.fault.line == 8 && state.fault.column == 1 && io.trade.next == trades + 3);
}

static void refuses_other_memory(void) {
    for (int byte = 0; byte < 256; byte += 51) {
        risk_main_io io = buffers(0, 2, 4);
        memset(&state, byte, sizeof state);
        CHECK(risk_main_run(&state, &io) == L1_FAULT && state.fault.kind == L1_FAULT_STATE);
        memset(&state, byte, sizeof state);
        CHECK(risk_main_finish(&state, &io) == L1_FAULT && state.fault.kind == L1_FAULT_STATE);
        CHECK(io.trade.next == trades && io.summary.next == summaries);
    }
}

static void takes_one_record_a_call(void) {
    risk_main_results results;
    risk_main_init(&state);
    CHECK(risk_main_step(&state, &trades[1], &results) == L1_DONE && results.breach.count == 0);
    CHECK(risk_main_step(&state, &trades[0], &results) == L1_DONE && results.breach.count == 1);
    CHECK(results.breach.records[0].step == 1 && results.summary.count == 0);
    CHECK(risk_main_finish_into(&state, &results) == L1_DONE && results.breach.count == 0);
    CHECK(results.summary.count == 1 && results.summary.records[0].position == 1400);
}

int main(void) {
    runs_and_finishes();
    needs_no_room_without_input();
    stays_faulted();
    refuses_other_memory();
    takes_one_record_a_call();
    return 0;
}
