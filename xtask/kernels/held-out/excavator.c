/* An excavator's working envelope at 50 Hz: the arm's joints from tilt sensors, and their clearance from buried pipes, a power line and a wall. */
#include <float.h>

#include "peer.h"

enum { NOTHING, PIPE, POWER_LINE, WALL };
enum { LINKS = 3, LINE_COUNT = 4 };
typedef struct { float x, y, z; } Vector;
typedef struct { Vector from, to; float margin; uint8_t hazard; } Line;
static const float LENGTH[LINKS] = {5.7f, 2.9f, 1.5f};
static const Line LINES[LINE_COUNT] = {
    {{4, -12, -2.6f}, {7, 2, -2.8f}, 0.5f, PIPE},
    {{7, 2, -2.8f}, {12, 9, -2.8f}, 0.5f, PIPE},
    {{-10, 7, -1.2f}, {3, 10, -1.1f}, 0.3f, PIPE},
    {{-30, 9, 9.5f}, {30, 6, 9.5f}, 3, POWER_LINE},
};
typedef struct { float tilt[LINKS][2], heading[2]; } Input;
typedef struct { uint64_t tick; float clearance, depth; uint8_t tenths, hazard; } Output;
typedef struct {
    Vector wall_normal;
    float wall_distance, slow_zone, stopping_time, gravity[LINKS][2], last, closing;
    uint64_t tick;
    uint8_t shown;
} State;
static const State initial = {{0.6f, -0.8f, 0}, 9, 1, 0.4f, {{0, 1}, {0, 1}, {0, 1}}, .shown = 10};

static inline float max(float a, float b) { return MAX(a, b); }
static inline float clamp(float x, float low, float high) { return x < low ? low : x > high ? high : x; }
static inline Vector sub(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static inline float distance_to(const Line *line, Vector point)
{
    Vector along = sub(line->to, line->from), offset = sub(point, line->from);
    float share = clamp(dot(offset, along) / dot(along, along), 0, 1);
    Vector gap = sub(offset, (Vector){along.x * share, along.y * share, along.z * share});
    return sqrtf(dot(gap, gap));
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->tick++) {
        float reach = 0.2f, height = 1.9f, clearance = FLT_MAX;
        uint8_t hazard = NOTHING;
        for (int k = 0; k < LINKS; k++) {
            const float *tilt = in[i].tilt[k];
            float *g = s->gravity[k], size = tilt[0] * tilt[0] + tilt[1] * tilt[1];
            if (size > 0.7f && size < 1.3f)
                for (int c = 0; c < 2; c++) g[c] += 0.25f * (tilt[c] - g[c]);
            float scale = LENGTH[k] / max(sqrtf(g[0] * g[0] + g[1] * g[1]), 0.1f);
            reach += scale * g[1], height += scale * g[0];
            Vector joint = {reach * in[i].heading[0], reach * in[i].heading[1], height};
            for (int l = 0; l < LINE_COUNT; l++) {
                float room = distance_to(&LINES[l], joint) - LINES[l].margin;
                if (room < clearance) clearance = room, hazard = LINES[l].hazard;
            }
            float room = s->wall_distance - dot(s->wall_normal, joint);
            if (room < clearance) clearance = room, hazard = WALL;
        }

        s->closing += 0.1f * (((s->tick ? s->last : clearance) - clearance) * 50 - s->closing);
        s->last = clearance;
        float ahead = clearance - max(s->closing, 0) * s->stopping_time, allowed = 10 * clamp(ahead / s->slow_zone, 0, 1);
        REQUIRE(!isnan(allowed));
        uint8_t tenths = allowed;
        if (tenths < s->shown || tenths > s->shown + 1 || (tenths == 10 && s->shown != 10)) {
            s->shown = tenths;
            out[written++] = (Output){s->tick, clearance, -height, tenths, tenths == 10 ? NOTHING : hazard};
        }
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* Cycles of reaching, digging, lifting and dumping, each a little different, with jolts while the bucket is in the ground. */
static void generate(Input *in, size_t n)
{
    static const double poses[4][4] = {{0.25, -0.7, -1.1, 0}, {0.15, -1.6, -2.6, 0}, {0.65, -1.3, -2.9, 0.4}, {0.6, -0.6, -1.3, 1.5}};
    double angle[4] = {0}, goal[4] = {0}, trench = 0;
    int pose = 3, left = 0;
    for (size_t i = 0; i < n; i++, left--) {
        if (!left) {
            pose = (pose + 1) % 4, left = 200 + below(150);
            if (chance(0.02)) trench = 0.5 * normal();
            for (int k = 0; k < 4; k++) goal[k] = poses[pose][k] + 0.07 * normal() + (k == 3 ? trench : 0);
        }
        for (int k = 0; k < 4; k++) angle[k] += fmax(fmin(0.02 * (goal[k] - angle[k]), 0.012), -0.012);
        double shake = chance(pose == 1 ? 0.04 : 0.002) ? 0.3 : 0.006;
        for (int k = 0; k < LINKS; k++) in[i].tilt[k][0] = sin(angle[k]) + shake * normal(), in[i].tilt[k][1] = cos(angle[k]) + shake * normal();
        in[i].heading[0] = cos(angle[3]), in[i].heading[1] = sin(angle[3]);
    }
}
#endif
