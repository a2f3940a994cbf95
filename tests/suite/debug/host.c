// A host for risk.l1 whose last trade overflows the position.
#include "risk.h"

static const risk_trade trades[] = {{0, 1.5, 10}, {1, 2.25, 4}, {0, 3.0, 2000}, {0, 4.0, INT64_MAX}};

__attribute__((noinline)) static l1_status feed_all(risk_main_state *state) {
    risk_breach breaches[8];
    risk_summary summary;
    risk_main_io io = {{trades, trades + 4}, {breaches, breaches + 8}, {&summary, &summary + 1}};
    l1_status status = risk_main_run(state, &io);
    return status;
}

int main(void) {
    risk_main_state state;
    risk_main_init(&state);
    return feed_all(&state) == L1_FAULT ? 0 : 1;
}
