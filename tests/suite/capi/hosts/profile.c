/* Runs three trades of an instrumented build, and prints its profile. */
#include "check.h"
#include "risk.h"

int main(void) {
    static risk_main_state state;
    risk_trade trade = {RISK_SIDE_BUY, 1.0, 400};
    risk_main_results results;
    risk_main_init(&state);
    for (int i = 0; i < 3; i++) {
        CHECK(risk_main_step(&state, &trade, &results) == L1_DONE);
    }
    return risk_main_write_profile(&state, stdout);
}
