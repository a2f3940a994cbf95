/* A small aeroplane's autopilot at 50 Hz: heading, height and speed loops around attitude loops whose gains follow the airspeed. */
#include "peer.h"

#define DT 0.02f
typedef struct { float proportional, integral, low, high; } Tuning;
static const Tuning HEIGHT = {0.02, 0.002, -0.2, 0.25}, SPEED = {0.08, 0.02, 0, 1}, ROLL = {1.2, 0.2, -1, 1}, PITCH = {2, 0.5, -1, 1};
typedef struct { float roll, pitch, heading, roll_rate, pitch_rate, height, airspeed, to_heading, to_height; bool is_engaged; } Input;
typedef struct { int16_t aileron, elevator; uint16_t throttle; bool is_protecting; } Output;
typedef struct { float steepest_bank, stall_speed, cruise_speed, airspeed, bank, height, speed, roll, pitch; bool has_airspeed, has_bank; } State;
static const State initial = {0.6f, 13, 22};

static inline float clamp(float x, float low, float high) { return MIN(MAX(x, low), high); }
static inline float shortest_turn(float degrees) { return degrees > 180 ? degrees - 360 : degrees < -180 ? degrees + 360 : degrees; }

static inline float control(float *integral, float error, Tuning t)
{
    float growth = t.integral * error * DT, wanted = t.proportional * error + (*integral + growth);
    if (!((wanted > t.high && growth > 0) || (wanted < t.low && growth < 0))) *integral += growth;
    return clamp(wanted, t.low, t.high);
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        s->airspeed = s->has_airspeed ? s->airspeed + 0.1f * (x->airspeed - s->airspeed) : x->airspeed;
        s->has_airspeed = true;
        if (!x->is_engaged) {
            s->height = x->pitch, s->speed = 0.5f, s->roll = s->pitch = 0;
            out[i] = (Output){0};
            continue;
        }
        bool is_protecting = s->airspeed < 1.2f * s->stall_speed;
        float most_bank = is_protecting ? s->steepest_bank / 2 : s->steepest_bank;
        float bank = clamp(0.02f * shortest_turn(x->to_heading - x->heading), -most_bank, most_bank);
        s->bank = !s->has_bank ? bank : bank - s->bank > 0.01f ? s->bank + 0.01f : s->bank - bank > 0.01f ? s->bank - 0.01f : bank;
        s->has_bank = true;
        float to_pitch = control(&s->height, x->to_height - x->height, HEIGHT) + 0.1f * x->roll * x->roll;
        float throttle = control(&s->speed, s->cruise_speed - s->airspeed, SPEED);
        if (is_protecting) to_pitch = MIN(to_pitch, 0), throttle = 1;
        float scale = clamp(s->cruise_speed / MAX(s->airspeed, 1), 0.5f, 2);
        float aileron = scale * (control(&s->roll, s->bank - x->roll, ROLL) - 0.15f * x->roll_rate);
        float elevator = scale * (control(&s->pitch, to_pitch - x->pitch, PITCH) - 0.3f * x->pitch_rate);
        REQUIRE(!isnan(aileron) && !isnan(elevator) && !isnan(throttle));
        out[i] = (Output){500 * clamp(aileron, -1, 1), 500 * clamp(elevator, -1, 1), 1000 * throttle, is_protecting};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* An aeroplane that obeys, in turbulence, with new headings and heights, wind shear, and spells of flying by hand. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o = {0};
    double roll = 0, pitch = 0, heading = 0, p = 0, q = 0, height = 100, speed = 22, to_heading = 0, to_height = 100;
    int manual = 50;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.0006)) to_heading = below(360);
        if (chance(0.0003)) to_height = 60 + below(140);
        if (chance(0.0001)) speed -= 8;
        manual = manual ? manual - 1 : chance(0.00004) ? 1000 : 0;
        p += 0.1 * ((manual ? -roll : o.aileron / 250.0) - p) + 0.02 * normal(), q += 0.1 * ((manual ? -pitch : o.elevator / 500.0) - q) + 0.01 * normal();
        roll += 0.02 * p, pitch += 0.02 * q, heading = fmod(heading + 11.2 * tan(roll) / speed + 360, 360), height += 0.02 * speed * pitch;
        speed += 0.02 * (0.006 * (manual ? 500 : o.throttle) - 0.006 * speed * speed - 9.8 * pitch);
        in[i] = (Input){roll, pitch, heading, p + 0.01 * normal(), q + 0.01 * normal(), height + 0.2 * normal(), speed + 0.5 * normal(), to_heading, to_height, !manual};
        process(&s, &in[i], 1, &o);
    }
}
#endif
