/* Dynamic positioning of a ship at 10 Hz: a wave-filtering observer, PID with wind feed-forward, and thrust shared out under a power limit. */
#include "peer.h"

enum { UNITS = 5 };
static const double DT = 0.1;
static const double MASS[3] = {5300, 8300, 3.7e6}, DAMPING[3] = {50, 270, 4.2e5}, WINDAGE[3] = {0.18, 0.6, 6};
static const double STIFFNESS[3] = {40, 65, 6e4}, BRAKING[3] = {750, 1050, 4.5e5};
static const double LAYOUT[3][UNITS] = {{1, 1, 0, 0, 0}, {0, 0, 1, 1, 1}, {5, -5, 32, 28, -30}};
static const double SHARE[UNITS][3] = {
    {0.5, -0.02034, 0.002034}, {0.5, 0.02034, -0.002034}, {0, 0.24383, 0.008950}, {0, 0.26010, 0.007323}, {0, 0.49607, -0.016273},
};
static const double RATED[UNITS] = {400, 400, 120, 120, 160};
typedef struct { double offset[3], wind_ahead, wind_abeam, kilowatts; bool has_fix; } Input;
typedef struct { float thrust[UNITS]; bool limited, off_station; } Output;
typedef struct { double position, velocity, bias, wave, wave_sum, integral; } Axis;
typedef struct { double wave_frequency, watch_circle, thrust[UNITS]; Axis axes[3]; uint32_t outside; bool limited; } State;
static const State initial = {.wave_frequency = 0.8, .watch_circle = 3};

static inline double min(double a, double b) { return MIN(a, b); }
static inline double max(double a, double b) { return MAX(a, b); }

static inline void observe(Axis *x, double w, double error, double force, double mass, double damping)
{
    x->wave_sum += DT * (x->wave - 2.2 * error);
    x->wave += DT * (1.8 * w * error - w * w * x->wave_sum - 0.2 * w * x->wave);
    x->bias += DT * (0.004 * mass * error - 0.001 * x->bias);
    x->velocity += DT * ((force + x->bias - damping * x->velocity) / mass + 0.1 * error);
    x->position += DT * (x->velocity + 1.2 * w * error);
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *p = &in[i];
        double wind = sqrt(p->wind_ahead * p->wind_ahead + p->wind_abeam * p->wind_abeam), demand[3];
        double pressure[3] = {wind * p->wind_ahead, wind * p->wind_abeam, p->wind_ahead * p->wind_abeam};
        for (int a = 0; a < 3; a++) {
            Axis *x = &s->axes[a];
            double blown = WINDAGE[a] * pressure[a], force = blown;
            for (int u = 0; u < UNITS; u++) force += LAYOUT[a][u] * s->thrust[u];
            observe(x, s->wave_frequency, p->has_fix ? p->offset[a] - x->position - x->wave : 0, force, MASS[a], DAMPING[a]);
            if (!s->limited) x->integral += DT * 0.005 * x->position;
            demand[a] = -STIFFNESS[a] * (x->position + x->integral) - BRAKING[a] * x->velocity - blown;
        }

        double wanted[UNITS], worst = 1, power = 0;
        for (int u = 0; u < UNITS; u++) {
            wanted[u] = SHARE[u][0] * demand[0] + SHARE[u][1] * demand[1] + SHARE[u][2] * demand[2];
            worst = max(worst, fabs(wanted[u]) / RATED[u]);
        }
        for (int u = 0; u < UNITS; u++) {
            wanted[u] /= worst;
            power += 0.45 * fabs(wanted[u]) * sqrt(fabs(wanted[u]));
        }
        double allowed = power > p->kilowatts ? p->kilowatts / power : 1;
        s->limited = worst > 1 || allowed < 1;

        for (int u = 0; u < UNITS; u++) {
            double slew = DT * RATED[u] / 8;
            s->thrust[u] += min(max(allowed * wanted[u] - s->thrust[u], -slew), slew);
            out[i].thrust[u] = s->thrust[u];
        }
        double squared = s->axes[0].position * s->axes[0].position + s->axes[1].position * s->axes[1].position;
        s->outside = squared > s->watch_circle * s->watch_circle || fabs(s->axes[2].position) > 0.09 ? ADD(s->outside, 1) : 0;
        out[i].limited = s->limited, out[i].off_station = s->outside > 20;
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* A ship under this control in waves, gusts and a tide, with a few squalls, lost fixes and generator trips. */
static void generate(Input *in, size_t n)
{
    static const double swell[3] = {0.4, 0.5, 0.008}, noise[3] = {0.05, 0.05, 0.001}, tide[3] = {30, 50, 300};
    State helm = initial;
    Output order;
    double x[3] = {0}, v[3] = {0}, wind = 10;
    int squall = 0, blind = 0, tripped = 0;
    for (size_t i = 0; i < n; i++) {
        double t = DT * i, from = 0.6 * sin(t * 4e-4);
        squall = squall ? squall - 1 : chance(0.00003) ? 1500 : 0;
        blind = blind ? blind - 1 : chance(0.0002) ? 20 + below(150) : 0;
        tripped = tripped ? tripped - 1 : chance(0.00003) ? 900 : 0;
        wind += 0.005 * ((squall ? 27 : 11) - wind) + 0.12 * normal();
        double ahead = -wind * cos(from), abeam = wind * sin(from), pressure[3] = {wind * ahead, wind * abeam, ahead * abeam};
        in[i] = (Input){{0}, ahead + 0.2 * normal(), abeam + 0.2 * normal(), tripped ? 300 : 3000, !blind};
        for (int a = 0; a < 3; a++) {
            double force = WINDAGE[a] * pressure[a] + tide[a] * sin(t * 1.4e-4 + a) - DAMPING[a] * v[a];
            for (int u = 0; u < UNITS; u++) force += LAYOUT[a][u] * helm.thrust[u];
            v[a] += DT * force / MASS[a], x[a] += DT * v[a];
            in[i].offset[a] = x[a] + swell[a] * (sin(0.76 * t + a) + 0.6 * sin(0.87 * t + 2 * a)) + noise[a] * normal();
        }
        process(&helm, &in[i], 1, &order);
    }
}
#endif
