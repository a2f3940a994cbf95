/* An authentication log: failures lock an account for longer each time, and a success from a new place or at an odd hour is reported. */
#include "peer.h"

enum { USERS = 2048, SLOTS = 2 * USERS };
enum { LOCKED, WHILE_LOCKED, AFTER_FAILURES, NEW_NETWORK, ODD_HOUR, NOTHING };
typedef struct { uint32_t at_s, user, address; bool is_right; } Input;
typedef struct { uint32_t at_s, user; uint8_t finding; bool is_storm; } Output;
typedef struct { uint32_t name, networks[4], hours, successes, failed_s, locked_until_s; uint8_t failures, lockouts; bool is_used; } User;
typedef struct { uint8_t attempts; uint32_t forget_s, failure_rate, count; User slots[SLOTS]; } State;
static const State initial = {5, 900};

/* Whether the network was known. The oldest makes room for a new one. */
static inline bool visit(User *u, uint32_t network)
{
    for (int k = 0; k < 4; k++)
        if (u->networks[k] == network) return true;
    for (int k = 3; k > 0; k--) u->networks[k] = u->networks[k - 1];
    u->networks[0] = network;
    return false;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        Input x = in[i];
        s->failure_rate += (x.is_right ? 0 : 256) - (s->failure_rate >> 8);
        uint32_t at = x.user * 0x9e3779b1u >> 20;
        while (s->slots[at].is_used && s->slots[at].name != x.user) at = (at + 1) % SLOTS;
        User *u = &s->slots[at];
        if (!u->is_used) {
            REQUIRE(s->count < USERS);
            s->count++, u->is_used = true, u->name = x.user;
        }
        uint8_t finding = NOTHING;
        if (x.at_s < u->locked_until_s) {
            if (x.is_right) finding = WHILE_LOCKED;
        } else {
            if (SUB(x.at_s, u->failed_s) > s->forget_s) u->failures = 0;
            if (x.is_right) {
                uint32_t hour = 1u << x.at_s / 3600 % 24;
                bool is_known = visit(u, x.address >> 8), is_settled = u->successes >= 20;
                if (u->failures >= 3) finding = AFTER_FAILURES;
                else if (is_settled && !is_known) finding = NEW_NETWORK;
                else if (is_settled && !(u->hours & (hour | hour << 1 | hour >> 1))) finding = ODD_HOUR;
                u->hours |= hour, u->successes += u->successes < UINT32_MAX, u->failures = u->lockouts = 0;
            } else {
                u->failed_s = x.at_s;
                if (++u->failures >= s->attempts) {
                    u->locked_until_s = ADD(x.at_s, 60u << u->lockouts);
                    u->lockouts = MIN(u->lockouts + 1, 6), u->failures = 0, finding = LOCKED;
                }
            }
        }
        if (finding != NOTHING) out[written++] = (Output){x.at_s, x.user, finding, s->failure_rate > 16000};
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* 1,500 users, mostly by day and from two places each. They mistype and retry, and scripts with an old password fail in bursts. */
static void generate(Input *in, size_t n)
{
    static uint32_t name[1500], home[1500];
    double now = 30000;
    int k = 0, burst = 0, script = 0;
    bool is_retry = false;
    for (int u = 0; u < 1500; u++) name[u] = random_bits(), home[u] = random_bits();
    for (size_t i = 0; i < n; i++) {
        now += exponential(fmod(now, 86400) > 25000 && fmod(now, 86400) < 70000 ? 1.5 : 20);
        if (burst) burst--;
        else if (chance(0.0002)) burst = 200, script = below(1500);
        if (!is_retry) k = zipf(1500);
        bool is_script = burst && chance(0.6), is_right = !is_script && chance(is_retry ? 0.7 : 0.95);
        is_retry = !is_script && !is_right;
        in[i] = (Input){now, name[is_script ? script : k], chance(0.005) ? random_bits() : chance(0.7) ? 0x0A000100 + below(200) : home[k], is_right};
    }
}
#endif
