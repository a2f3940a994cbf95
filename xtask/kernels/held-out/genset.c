/* Past-time properties of a standby generator and its transfer switch, at 10 Hz. It reports each change of the set that fails. */
#include "peer.h"

typedef struct { float mains_volts, volts, hertz, kilowatts, rpm, oil_bar, coolant, battery; bool on_mains, on_generator, starter, fuel, stop; } Input;
typedef struct { uint64_t tick; uint32_t failing, fresh; } Output;
typedef struct {
    float nominal_volts, rated_kw;
    uint64_t tick;
    uint32_t outage, restored, ready, running, cranking, starved, overload, hot, off_speed, flat, motoring, idle;
    uint32_t lately_mains, lately_generator, lately_loaded, lately_cranked, lately_out, attempts, shown;
    bool on_generator, on_mains, starter, fuel, locked_out;
} State;
static const State initial = {.nominal_volts = 400, .rated_kw = 500};

static inline uint32_t streak(uint32_t *run, bool c) { return *run = c ? *run + (*run < UINT32_MAX) : 0; }
static inline bool once_in(uint32_t *left, bool c, uint32_t n) { return (*left = c ? n : *left - (*left > 0)) > 0; }
#define PROPERTY(k, holds) (failing |= (uint32_t)!(holds) << (k))

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->tick++) {
        const Input *p = &in[i];
        bool mains_good = fabsf(p->mains_volts - s->nominal_volts) < 0.15f * s->nominal_volts;
        bool in_band = fabsf(p->volts - s->nominal_volts) < 0.1f * s->nominal_volts && fabsf(p->hertz - 50) < 2.5f;
        bool turning = p->rpm > 600;
        uint32_t out_for = streak(&s->outage, !mains_good), back_for = streak(&s->restored, mains_good);
        uint32_t ready_for = streak(&s->ready, in_band), run_for = streak(&s->running, turning);
        bool transfer = p->on_generator && !s->on_generator, retransfer = p->on_mains && !s->on_mains;
        bool attempt = p->starter && !s->starter, shutdown = !p->fuel && s->fuel;
        s->on_generator = p->on_generator, s->on_mains = p->on_mains, s->starter = p->starter, s->fuel = p->fuel;
        bool was_mains = once_in(&s->lately_mains, p->on_mains, 4), was_generator = once_in(&s->lately_generator, p->on_generator, 4);
        bool warm = once_in(&s->lately_loaded, p->on_generator, 600), was_out = once_in(&s->lately_out, !mains_good, 100);
        bool starter_hot = once_in(&s->lately_cranked, p->starter && !attempt, 50);
        if (turning || mains_good) s->attempts = 0;
        else if (attempt) s->attempts = ADD(s->attempts, 1);
        s->locked_out = p->stop || (s->locked_out && p->rpm > 10);

        uint32_t failing = 0;
        PROPERTY(0, !(p->on_mains && p->on_generator));
        PROPERTY(1, out_for < 30 || p->fuel || p->stop);
        PROPERTY(2, out_for < 150 || p->on_generator);
        PROPERTY(3, !transfer || ready_for >= 10);
        PROPERTY(4, !transfer || !was_mains);
        PROPERTY(5, !retransfer || !was_generator);
        PROPERTY(6, !retransfer || back_for >= 300 || s->tick == 0);
        PROPERTY(7, !attempt || was_out);
        PROPERTY(8, !attempt || !starter_hot);
        PROPERTY(9, s->attempts <= 3);
        PROPERTY(10, streak(&s->cranking, p->starter) <= 100);
        PROPERTY(11, !p->starter || p->rpm < 900);
        PROPERTY(12, streak(&s->starved, run_for > 80 && p->fuel && p->oil_bar < 1.5f) <= 20);
        PROPERTY(13, streak(&s->hot, p->coolant > 103 && p->on_generator) <= 50);
        PROPERTY(14, streak(&s->overload, p->kilowatts > 1.1f * s->rated_kw) <= 100);
        PROPERTY(15, streak(&s->motoring, p->kilowatts < -0.05f * s->rated_kw) <= 20);
        PROPERTY(16, streak(&s->off_speed, p->on_generator && !in_band) <= 30);
        PROPERTY(17, p->rpm < 1725);
        PROPERTY(18, streak(&s->flat, !p->starter && p->battery < 23.5f) <= 300);
        PROPERTY(19, !shutdown || !warm || p->stop);
        PROPERTY(20, streak(&s->idle, turning && !p->on_generator) <= 1800);
        PROPERTY(21, !s->locked_out || !p->fuel);
        if (failing != s->shown) out[written++] = (Output){s->tick, failing, failing & ~s->shown};
        s->shown = failing;
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A weak grid that fails a few times an hour. Some starts are hard, some loads too heavy, and some timers set too short. */
static void generate(Input *in, size_t n)
{
    enum { STANDBY, CRANK, REST, RUN_UP, OPEN_MAINS, SUPPLY, OPEN_GENERATOR, COOL } mode = STANDBY, next;
    double rpm = 0, coolant = 40, load = 300, oil = 4;
    int outage = 0, out_for = 0, back_for = 0, age = 0, fires = 0, hasty = 0, stop = 0;
    for (size_t i = 0; i < n; i++) {
        if (outage) outage--;
        else if (chance(0.0002)) outage = chance(0.4) ? 2 + below(12) : 300 + exponential(1500);
        out_for = outage ? out_for + 1 : 0, back_for = outage ? 0 : back_for + 1;
        if (stop) stop--;
        else if (mode == COOL && chance(0.0001)) stop = 50;
        next = mode, age++;
        switch (mode) {
        case STANDBY: if (out_for > 20 && !stop) next = CRANK, hasty = chance(0.15), load = 380 + 110 * normal(), oil = chance(0.05) ? 1.3 : 4; break;
        case CRANK: next = age > fires ? RUN_UP : age > 90 ? REST : CRANK; break;
        case REST: if (age > 60) next = CRANK; break;
        case RUN_UP: if (age > (hasty ? 25 : 45)) next = OPEN_MAINS; break;
        case OPEN_MAINS: if (age > (hasty ? 1 : 5)) next = SUPPLY; break;
        case SUPPLY: if (back_for > (hasty ? 200 : 320)) next = OPEN_GENERATOR; break;
        case OPEN_GENERATOR: if (age > 5) next = COOL; break;
        case COOL: next = stop ? STANDBY : out_for > 20 ? OPEN_MAINS : age > (hasty ? 400 : 650) ? STANDBY : COOL;
        }
        if (next != mode) mode = next, age = 0, fires = chance(0.1) ? 200 : 15 + below(25);
        double kw = mode == SUPPLY ? fmax(load, 80) + 25 * sin(i * 0.003) + 5 * normal() : 0;
        rpm += 0.12 * ((mode >= RUN_UP ? 1520 - 0.06 * kw : mode == CRANK ? 220 : 0) - rpm);
        if (rpm < 1) rpm = 0;
        coolant += 0.002 * ((mode >= RUN_UP ? 75 + 0.055 * kw : 40) - coolant);
        in[i] = (Input){outage ? 5 * uniform() : 400 + 4 * normal(), rpm / 3.76 + normal(), rpm / 30, kw, rpm * (1 + 0.001 * normal()),
                        oil * rpm / 1500 + 0.03 * normal(), coolant + 0.1 * normal(), (mode == CRANK ? 20 : 27) + 0.1 * normal(),
                        mode < OPEN_MAINS || mode == COOL, mode == SUPPLY, mode == CRANK, mode != STANDBY, stop > 0};
    }
}
#endif
