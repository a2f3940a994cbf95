/* A servo axis at 4 kHz, in integers: a trapezoidal profile, position and speed loops, a heat model and a following check. */
#include <stdlib.h>

#include "peer.h"

typedef struct { int32_t target; uint16_t encoder; bool is_enabled; } Input;
typedef struct { int16_t current; bool in_position, is_lagging, is_hot; } Output;
typedef struct {
    int32_t top_speed, acceleration, position_gain, speed_gain, integral_gain, peak_current, planned_speed, speed, integral, heat;
    int64_t planned, position;
    uint16_t last, settled;
    bool is_hot;
} State;
static const State initial = {25600, 64, 12, 40, 2, 12000};

static inline int64_t clamp(int64_t x, int64_t low, int64_t high) { return MIN(MAX(x, low), high); }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        int32_t moved = (int16_t)(in[i].encoder - s->last) * 256;
        s->last = in[i].encoder;
        s->position = ADD(s->position, moved);
        s->speed += (moved - s->speed) >> 2;
        if (!in[i].is_enabled) {
            s->planned = s->position, s->planned_speed = s->integral = s->settled = 0;
            out[i] = (Output){0, false, false, s->is_hot};
            continue;
        }
        int64_t target = (int64_t)in[i].target * 256, left = SUB(target, s->planned), v = s->planned_speed;
        if (llabs(left) < 256 && llabs(v) <= MUL(s->acceleration, 2)) {
            s->planned = target, s->planned_speed = 0;
        } else {
            bool must_brake = (left > 0) == (v > 0) && v * v >= MUL(2 * (int64_t)s->acceleration, llabs(left));
            int32_t speed = ADD(s->planned_speed, (left > 0) != must_brake ? s->acceleration : -s->acceleration);
            s->planned_speed = clamp(speed, -s->top_speed, s->top_speed);
            s->planned = ADD(s->planned, s->planned_speed);
        }
        int32_t lag = clamp(SUB(s->planned, s->position), -1000000, 1000000);
        int32_t pull = MUL(lag, s->position_gain) >> 8, wanted = ADD(s->planned_speed, pull), error = SUB(wanted, s->speed);
        int32_t limit = s->is_hot ? s->peak_current / 2 : s->peak_current, bound = MUL(limit, 16);
        int32_t growth = MUL(error, s->integral_gain), direct = MUL(error, s->speed_gain);
        s->integral = clamp(ADD(s->integral, growth), -bound, bound);
        int32_t current = clamp(ADD(direct, s->integral) >> 4, -limit, limit);
        REQUIRE(current == (int16_t)current);
        s->heat += ((current * current >> 4) - s->heat) >> 10;
        if (s->heat > 1500000) s->is_hot = true;
        else if (s->heat < 1000000) s->is_hot = false;
        s->settled = !s->planned_speed && abs(lag) < 1024 ? s->settled + (s->settled < UINT16_MAX) : 0;
        out[i] = (Output){current, s->settled >= 40, abs(lag) > 50000, s->is_hot};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Moves from point to point with a dwell after each, on an inertia with friction and now and then a heavy load. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o = {0};
    double position = 0, speed = 0, load = 0;
    int target = 0, off = 0;
    for (size_t i = 0; i < n; i++) {
        if (o.in_position && chance(0.002)) target = below(200000), load = chance(0.15) ? 5000 : 400 * normal();
        off = off ? off - 1 : chance(0.00003) ? 2000 : 0;
        speed = off ? 0.98 * speed : speed + 0.00018 * (o.current - load + 40 * normal()) - 0.002 * speed;
        position += speed;
        in[i] = (Input){target, (int64_t)floor(position), !off};
        process(&s, &in[i], 1, &o);
    }
}
#endif
