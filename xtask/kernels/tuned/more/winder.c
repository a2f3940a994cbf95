/* Tension control of a paper winder at 500 Hz: the roll's diameter, a tapered set point, feed-forward, a PI loop and a watch for breaks. */
#include "peer.h"

enum { STOPPED, RUNNING, BROKEN };
#define DT 0.002f
#define CORE_DIAMETER 0.15f /* metres */
#define FULL_DIAMETER 1.2f
typedef struct { float speed, spindle, left, right; bool run, new_roll; } Input;
typedef struct { float torque, speed_limit, diameter; uint8_t mode; bool skewed; } Output;
typedef struct { float z1, z2; } Notch;
typedef struct {
    float newtons, taper, gain, reset_rate, torque_limit, diameter, last_speed, acceleration, target, integral, skew;
    Notch notch;
    uint32_t slack;
    uint8_t mode;
} State;
static const State initial = {800, 0.3f, 0.4f, 2.5f, 900, CORE_DIAMETER};

static inline float min(float a, float b) { return MIN(a, b); }
static inline float clamp(float x, float low, float high) { return min(MAX(x, low), high); }

/* A notch for the resonance of the measuring roller, at 18 Hz. */
static inline float notch(Notch *f, float x)
{
    float y = 0.89917f * x + f->z1;
    f->z1 = -1.75254f * (x - y) + f->z2;
    f->z2 = 0.89917f * x - 0.79834f * y;
    return y;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    for (size_t i = 0; i < n; i++) {
        const Input *x = &in[i];
        float tension = notch(&s->notch, x->left + x->right);
        s->skew += 0.005f * (x->left - x->right - s->skew);
        s->acceleration += 0.05f * ((x->speed - s->last_speed) / DT - s->acceleration);
        s->last_speed = x->speed;

        if (x->new_roll) s->diameter = CORE_DIAMETER;
        else if (s->mode == RUNNING && x->speed > 0.5f && x->spindle > 0.5f) {
            float seen = clamp(2 * x->speed / x->spindle, CORE_DIAMETER, FULL_DIAMETER);
            s->diameter += clamp(0.01f * (seen - s->diameter), -0.00002f, 0.0001f);
        }

        s->slack = s->mode == RUNNING && s->target > 200 && tension < 0.25f * s->target ? s->slack + 1 : 0;
        if (!x->run) s->mode = STOPPED;
        else if (s->slack > 40) s->mode = BROKEN;
        else if (s->mode == STOPPED) s->mode = RUNNING;

        float radius = 0.5f * s->diameter, torque = 0;
        if (s->mode == RUNNING) {
            float wanted = s->newtons * (1 - s->taper * (1 - CORE_DIAMETER / s->diameter));
            s->target += clamp(wanted - s->target, -1, 1);
            float square = radius * radius, inertia = 1.8f + 1900 * square * square;
            float ahead = s->target * radius + inertia * s->acceleration / radius + 4 + 0.05f * x->spindle;
            float error = s->target - tension, demand = ahead + (s->gain * error + s->integral) * radius;
            torque = clamp(demand, -s->torque_limit, s->torque_limit);
            if (torque == demand || (demand > 0) != (error > 0)) s->integral += s->reset_rate * error * DT;
        } else {
            s->target = s->integral = 0;
            if (s->mode == BROKEN) torque = -min(20 * x->spindle, s->torque_limit);
        }
        out[i] = (Output){torque, 1.1f * x->speed / radius + 2, s->diameter, s->mode, fabsf(s->skew) > 0.15f * s->newtons};
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Rolls of board are wound under the controller, with a ramp at each end and a pause between them. Now and then the web breaks. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output drive = {0};
    double speed = 0, diameter = 0.15, tension = 0, angle = 0, skew = 0;
    size_t pause = 500;
    bool broken = false;
    for (size_t i = 0; i < n; i++) {
        bool ending = broken || diameter > 1.1;
        double change = pause ? 0 : ending ? -0.002 : speed < 12 ? 0.0015 : 0;
        speed = fmax(0, speed + change);
        if (pause) pause--;
        else if (ending && speed == 0) pause = 2000, diameter = 0.15, broken = false, skew = 45 * normal();
        else if (chance(4e-6)) broken = true;
        double radius = diameter / 2, spindle = speed / radius;
        angle += spindle * 0.002;
        if (!broken) diameter += 0.0006 * spindle * 0.002 / 3.14159;
        double pull = (drive.torque - 5 - 0.06 * spindle - (1.8 + 1900 * pow(radius, 4)) * change / 0.002 / radius) / radius;
        tension += 0.04 * ((broken || pause ? 0 : fmax(0, pull)) - tension);
        double measured = tension * (1 + 0.02 * sin(angle) + 0.03 * sin(0.2262 * i)), tilt = skew * tension / 1200;
        in[i] = (Input){speed + 0.0005 * normal(), spindle + 0.02 * normal(), measured / 2 + tilt + 3 * normal(),
                        measured / 2 - tilt + 3 * normal(), !pause, pause == 1000};
        process(&s, &in[i], 1, &drive);
    }
}
#endif
