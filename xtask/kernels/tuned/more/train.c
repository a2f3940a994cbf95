/* Train protection at 10 Hz: braking curves to the end of authority, a vigilance device, roll-away and door rules. */
#include "peer.h"

enum { NORMAL, INDICATION, WARNING, SERVICE, EMERGENCY };
typedef struct { float speed, line_speed, authority, gradient; bool is_reversing, doors_shut, pedal, traction, radio_ok; } Input;
typedef struct { uint8_t status; float permitted; uint8_t causes; bool cuts_traction; } Output;
typedef struct { float deceleration; uint32_t vigilance, idle, silent, ignored, ajar; float rolled; bool was_pressed, must_slow, must_stop; } State;
static const State initial = {0.7f, 600};

static inline uint32_t streak(uint32_t *count, bool c) { return *count = c ? *count + (*count < UINT32_MAX) : 0; }

/* The speed from which the train just stops in that distance, if its brakes act after a delay, up to a ceiling. */
static inline float curve(float ceiling, float distance, float rate, float delay)
{
    float lost = rate * delay, speed = sqrtf(lost * lost + 2 * rate * MAX(distance, 0)) - lost;
    return MIN(ceiling, speed);
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        float rate = MAX(s->deceleration + 9.81f * x->gradient, 0.2f), permitted = curve(x->line_speed, x->authority, rate, 8);
        float warning_speed = curve(x->line_speed + 1.1f, x->authority, rate, 5), service_speed = curve(x->line_speed + 1.6f, x->authority, rate, 3);
        float emergency_speed = curve(x->line_speed + 2.5f, x->authority + 50, 1.4f * rate, 1.5f);
        bool is_moving = x->speed > 0.3f, is_warned = is_moving && x->speed > warning_speed;

        uint32_t idle_for = streak(&s->idle, is_moving && !(x->pedal && !s->was_pressed));
        s->was_pressed = x->pedal;
        s->rolled = x->is_reversing && !x->traction ? s->rolled + 0.1f * x->speed : 0;
        uint8_t causes = is_moving && x->speed > service_speed;
        causes |= (streak(&s->ignored, is_warned) > 50) << 1;
        causes |= (streak(&s->silent, !x->radio_ok) > 200) << 2;
        causes |= (streak(&s->ajar, is_moving && !x->doors_shut) > 5) << 3;
        causes |= (x->speed > emergency_speed) << 4;
        causes |= (idle_for > ADD(s->vigilance, 50)) << 5;
        causes |= (s->rolled > 2) << 6;
        causes |= (x->authority < -5) << 7;

        s->must_slow = (causes & 0x0F) || (s->must_slow && x->speed > permitted && is_moving);
        s->must_stop = (causes & 0xF0) || (s->must_stop && (is_moving || !x->pedal));
        uint8_t status = s->must_stop ? EMERGENCY : s->must_slow ? SERVICE : is_warned || idle_for > s->vigilance ? WARNING
                         : permitted < x->line_speed ? INDICATION : NORMAL;
        out[i] = (Output){status, permitted, causes, s->must_stop || s->must_slow || !x->doors_shut};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Runs from station to station over hills, by a driver who keeps near the permitted speed, or now and then above it. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o = {0};
    double speed = 0, authority = 4000, line = 30, gradient = 0, zeal = 0.95;
    int dwell = 0, pedal = 0, shadow = 0;
    for (size_t i = 0; i < n; i++) {
        if (dwell && !--dwell) authority = 2000 + below(8000), line = 22 + 5.5 * below(5);
        else if (!dwell && authority < 15 && speed < 0.3) dwell = 300 + below(300);
        if (chance(0.001)) gradient = 0.008 * normal(), zeal = chance(0.1) ? 1.07 : 0.9 + 0.08 * uniform();
        double wanted = dwell || authority < 15 ? 0 : zeal * o.permitted;
        speed = fmax(speed + 0.1 * (o.status == EMERGENCY ? -1.2 : o.status == SERVICE ? -0.8 : fmin(fmax(wanted - speed, -0.8), 0.6)), 0);
        authority -= 0.1 * speed;
        pedal = pedal ? pedal - 1 : chance(0.009) ? 5 : 0;
        shadow = shadow ? shadow - 1 : chance(0.0003) ? exponential(80) : 0;
        in[i] = (Input){fabs(speed + 0.03 * normal()), line, authority, gradient, dwell && gradient > 0.012, dwell < 50, pedal, wanted > speed, !shadow};
        process(&s, &in[i], 1, &o);
    }
}
#endif
