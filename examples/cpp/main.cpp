// Runs risk checks over a batch of fills. A bad fill is reported and skipped, and the checks go on.
#include <array>
#include <iostream>
#include <memory>
#include <span>
#include <vector>

#include "risk.h"

class Monitor {
public:
    explicit Monitor(int64_t limit) {
        risk_main_init(state_.get());
        state_->params.limit = limit;
    }

    std::vector<risk_breach> check(std::span<const risk_fill> fills) {
        std::vector<risk_breach> breaches;
        std::array<risk_breach, 64 * RISK_MAIN_BREACH_MAX> buffer;
        risk_main_io io{{fills.data(), fills.data() + fills.size()}, {}};
        for (;;) {
            io.breach = {buffer.data(), buffer.data() + buffer.size()};
            const l1_status status = risk_main_run(state_.get(), &io);
            breaches.insert(breaches.end(), buffer.data(), io.breach.next);
            if (status == L1_DONE) {
                return breaches;
            }
            if (status == L1_FAULT) {
                std::cout << "skipped fill " << io.fill.next - fills.data() << ": " << l1_fault_name(state_->fault.kind)
                          << " at risk.l1:" << state_->fault.line << '\n';
                risk_main_recover(state_.get());
                ++io.fill.next;
            }
        }
    }

    int64_t position(uint32_t account) const { return state_->book.position[account]; }

private:
    std::unique_ptr<risk_main_state> state_ = std::make_unique<risk_main_state>();
};

int main() {
    const std::vector<risk_fill> fills{
        {7, RISK_SIDE_BUY, 400, 10'150},
        {7, RISK_SIDE_BUY, 4'000'000'000'000'000, 10'150},  // It moves the position before it overflows the turnover.
        {9, RISK_SIDE_SELL, 600, 10'140},
        {5000, RISK_SIDE_BUY, 10, 10'145},  // There is no such account.
        {7, RISK_SIDE_BUY, 200, 10'160},
    };
    Monitor monitor(500);
    for (const risk_breach &breach : monitor.check(fills)) {
        std::cout << "account " << breach.account << " is past its limit: " << breach.position << '\n';
    }
    std::cout << "account 7 holds " << monitor.position(7) << '\n';
}
