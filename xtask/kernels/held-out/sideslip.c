/* A car's sideslip angle at 100 Hz, by a Kalman filter on the single-track model with the road's bank, and a watch on its stability. */
#include "peer.h"

enum { STABLE, UNDERSTEER, OVERSTEER };
static const double DT = 0.01, MASS = 1550, INERTIA = 2600, FRONT = 1.2, REAR = 1.5;
static const double DRIFT[3] = {4e-4, 4e-5, 1e-4}, NOISE[2] = {2.5e-5, 0.09};
typedef struct { float speed, steering, yaw_rate, lateral; } Input;
typedef struct { float slip, bank; uint8_t handling; bool trusted; } Output;
typedef struct { double front_stiffness, rear_stiffness, p[3][3], x[3], surprise; uint32_t unsettled; } State;
static const State initial = {85000, 105000, {{1, 0, 0}, {0, 0.1, 0}, {0, 0, 0.5}}};

static inline double dot2(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1]; }
static inline double dot3(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        double v = in[i].speed, steer = in[i].steering;
        if (v < 3) {
            s->x[0] = 0, s->x[1] = in[i].yaw_rate, s->unsettled = 0;
            continue;
        }
        double total = (s->front_stiffness + s->rear_stiffness) / v, moment = (REAR * s->rear_stiffness - FRONT * s->front_stiffness) / v;
        double turning = (FRONT * FRONT * s->front_stiffness + REAR * REAR * s->rear_stiffness) / v, push = s->front_stiffness * steer;
        double f[3][3] = {{1 - DT * total / MASS, DT * (moment / MASS - v), DT}, {DT * moment / INERTIA, 1 - DT * turning / INERTIA, 0}, {0, 0, 0.999}};
        double x[3], fp[3][3];
        for (int r = 0; r < 3; r++) x[r] = dot3(f[r], s->x);
        x[0] += DT * push / MASS;
        x[1] += DT * FRONT * push / INERTIA;
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < 3; c++) fp[r][c] = f[r][0] * s->p[0][c] + f[r][1] * s->p[1][c] + f[r][2] * s->p[2][c];
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < 3; c++) s->p[r][c] = dot3(fp[r], f[c]);
        for (int k = 0; k < 3; k++) s->p[k][k] += DRIFT[k];

        double h[2][3] = {{0, 1, 0}, {-total / MASS, moment / MASS, 0}}, ph[3][2], cov[2][2];
        double residual[2] = {in[i].yaw_rate - dot3(h[0], x), in[i].lateral - dot3(h[1], x) - push / MASS};
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < 2; c++) ph[r][c] = dot3(s->p[r], h[c]);
        for (int r = 0; r < 2; r++)
            for (int c = 0; c < 2; c++) cov[r][c] = h[r][0] * ph[0][c] + h[r][1] * ph[1][c] + h[r][2] * ph[2][c];
        for (int k = 0; k < 2; k++) cov[k][k] += NOISE[k];
        double scale = 1 / (cov[0][0] * cov[1][1] - cov[0][1] * cov[1][0]);
        double inverse[2][2] = {{cov[1][1] * scale, -cov[0][1] * scale}, {-cov[1][0] * scale, cov[0][0] * scale}};
        double distance = residual[0] * dot2(inverse[0], residual) + residual[1] * dot2(inverse[1], residual);
        s->surprise += 0.05 * (MIN(distance, 50.0) - s->surprise);
        if (distance < 30 || s->surprise > 10) {
            for (int r = 0; r < 3; r++) {
                double gain[2];
                for (int c = 0; c < 2; c++) gain[c] = ph[r][0] * inverse[0][c] + ph[r][1] * inverse[1][c];
                x[r] += dot2(gain, residual);
                for (int c = r; c < 3; c++) s->p[c][r] = s->p[r][c] -= dot2(gain, ph[c]);
            }
        }
        memcpy(s->x, x, sizeof x);

        double intended = v * steer / (FRONT + REAR + 0.0035 * v * v), excess = fabs(x[1]) - fabs(intended);
        s->unsettled = fabs(excess) > 0.08 ? ADD(s->unsettled, 1) : 0;
        out[written++] = (Output){x[0] / v, x[2] / 9.81, s->unsettled < 15 ? STABLE : excess < 0 ? UNDERSTEER : OVERSTEER, s->surprise < 6};
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Bends on a banked road with tyres that saturate, a few stops, slippery patches and potholes. */
static void generate(Input *in, size_t n)
{
    double v = 15, want = 20, bend = 0, steer = 0, vy = 0, r = 0;
    int slippery = 0;
    for (size_t i = 0; i < n; i++) {
        if (chance(0.0005)) want = chance(0.08) ? 0 : 8 + 26 * uniform();
        if (chance(0.003)) bend = chance(0.5) ? 0 : 1.8 * normal();
        slippery = slippery ? slippery - 1 : chance(0.0002) ? 200 : 0;
        v += fmax(fmin(0.005 * (want - v), 0.02), -0.04);
        double u = fmax(v, 3), grip = slippery ? 0.18 : 0.95, bank = 0.3 * sin(i * 3e-4);
        steer += 0.03 * (fmax(fmin(bend * (2.7 + 0.0035 * u * u) / (u * u), 0.3), -0.3) - steer);
        double front = 8450 * grip * tanh(85000 * (steer - (vy + FRONT * r) / u) / (8450 * grip));
        double rear = 7200 * grip * tanh(105000 * (REAR * r - vy) / u / (7200 * grip)), lateral = (front + rear) / MASS;
        vy += DT * (lateral + bank - u * r), r += DT * (FRONT * front - REAR * rear) / INERTIA;
        if (v < 3) vy = 0, r = v * steer / 2.7, lateral = v * r;
        in[i] = (Input){v + 0.02 * normal(), steer + 0.0003 * normal(), r + 0.004 * normal(), lateral + (chance(0.002) ? 4 : 0.2) * normal()};
    }
}
#endif
