/* A rover's extended Kalman filter at 50 Hz: wheels and a gyroscope move the pose, and ranges to four beacons correct it. */
#include "peer.h"

#define DT 0.02
static const double BEACONS[4][2] = {{-5, -5}, {45, -5}, {45, 35}, {-5, 35}};
typedef struct { float left, right, yaw_rate, range; uint8_t beacon; bool has_range; } Input;
typedef struct { double x, y, cosine, sine; bool is_slipping, is_lost; } Output;
typedef struct { double range_variance, track, x, y, cosine, sine, p[3][3]; uint32_t refused; } State;
static const State initial = {0.04, 0.5, 20, 15, 1, 0, {{1}, {0, 1}, {0, 0, 0.1}}};

static inline void turn(State *s, double angle) /* for small angles */
{
    double cosine = s->cosine - s->sine * angle, sine = s->sine + s->cosine * angle, length = sqrt(cosine * cosine + sine * sine);
    s->cosine = cosine / length, s->sine = sine / length;
}

static inline void correct(State *s, const double *beacon, double measured)
{
    double dx = s->x - beacon[0], dy = s->y - beacon[1], expected = sqrt(dx * dx + dy * dy), h[2] = {dx / expected, dy / expected}, ph[3];
    for (int i = 0; i < 3; i++) ph[i] = s->p[i][0] * h[0] + s->p[i][1] * h[1];
    double variance = h[0] * ph[0] + h[1] * ph[1] + s->range_variance, surprise = measured - expected;
    if (surprise * surprise > 9 * variance && s->refused < 20) {
        s->refused++;
        return;
    }
    s->refused -= MIN(s->refused, 2);
    double weight = 1 / variance;
    s->x += ph[0] * weight * surprise, s->y += ph[1] * weight * surprise;
    turn(s, ph[2] * weight * surprise);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) s->p[i][j] -= ph[i] * ph[j] * weight;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t at;
    for (at = 0; at < n; at++) {
        const Input *m = &in[at];
        double distance = (m->left + m->right) * (DT / 2), slope[2] = {-distance * s->sine, distance * s->cosine};
        bool is_slipping = fabs((m->right - m->left) / s->track - m->yaw_rate) > 0.3;
        s->x += distance * s->cosine, s->y += distance * s->sine;
        turn(s, m->yaw_rate * DT);
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 3; j++) s->p[i][j] += slope[i] * s->p[2][j];
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 2; j++) s->p[i][j] += s->p[i][2] * slope[j];
        double noise = is_slipping ? 1e-3 : 1e-5;
        s->p[0][0] += noise, s->p[1][1] += noise, s->p[2][2] += 1e-6;
        if (m->has_range) {
            REQUIRE(m->beacon < 4);
            correct(s, BEACONS[m->beacon], m->range);
        }
        out[at] = (Output){s->x, s->y, s->cosine, s->sine, is_slipping, s->refused > 10 || s->p[0][0] + s->p[1][1] > 1};
    }
fault:
    return (Progress){at, at};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Trips between points of a hall, with a wheel that slips. The beacons answer in turn at 10 Hz, or not at all, or by a reflection. */
static void generate(Input *in, size_t n)
{
    double x = 20, y = 15, heading = 0, to[2] = {30, 15};
    int slip = 0;
    for (size_t i = 0; i < n; i++) {
        if (hypot(to[0] - x, to[1] - y) < 2) to[0] = 40 * uniform(), to[1] = 30 * uniform();
        double rate = fmin(fmax(remainder(atan2(to[1] - y, to[0] - x) - heading, 2 * M_PI), -0.8), 0.8), speed = 1.2 - fabs(rate);
        x += DT * speed * cos(heading), y += DT * speed * sin(heading), heading += DT * rate;
        slip = slip ? slip - 1 : chance(0.0005) ? 25 : 0;
        int b = i / 5 % 4;
        in[i] = (Input){speed - 0.25 * rate + 0.01 * normal() + (slip ? 0.4 : 0), speed + 0.25 * rate + 0.01 * normal(), rate + 0.001 + 0.01 * normal(),
                        hypot(x - BEACONS[b][0], y - BEACONS[b][1]) + 0.15 * normal() + (chance(0.02) ? exponential(3) : 0), b, i % 5 == 0 && chance(0.93)};
    }
}
#endif
