/* A robot cell's separation monitor: the distance from each link of an arm to each tracked person sets the arm's speed. */
#include "peer.h"

enum { JOINTS = 4, PEOPLE = 3 };
enum { FREE, REDUCED, STOPPED };
static const float RADII[JOINTS - 1] = {0.18, 0.14, 0.1};
typedef struct { float x, y, z; } Vector;
typedef struct { Vector joints[JOINTS], people[PEOPLE]; uint8_t tracked; } Input;
typedef struct { uint8_t zone; float share, gap; uint8_t link, person; } Output;
typedef struct { float body_radius, walking_speed, stopping_time, tool_speed, share; Vector tool; bool has_tool; uint32_t clear; } State;
static const State initial = {0.35f, 1.6f, 0.3f};

static inline float clamp(float x, float low, float high) { return MIN(MAX(x, low), high); }
static inline Vector sub(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline float distance(Vector a, Vector b) { return sqrtf(dot(sub(a, b), sub(a, b))); }

static inline float distance_to_segment(Vector point, Vector from, Vector to)
{
    Vector along = sub(to, from), offset = sub(point, from);
    float t = clamp(dot(offset, along) / dot(along, along), 0, 1);
    return distance(offset, (Vector){along.x * t, along.y * t, along.z * t});
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    for (size_t i = 0; i < n; i++) {
        const Input *x = &in[i];
        Vector tip = x->joints[JOINTS - 1];
        s->tool_speed += 0.2f * (100 * distance(tip, s->has_tool ? s->tool : tip) - s->tool_speed);
        s->tool = tip, s->has_tool = true;
        float gap = 10;
        uint8_t nearest_link = 0, nearest_person = 0;
        for (int person = 0; person < PEOPLE; person++) {
            if (!(x->tracked >> person & 1)) continue;
            for (int link = 0; link < JOINTS - 1; link++) {
                float between = distance_to_segment(x->people[person], x->joints[link], x->joints[link + 1]) - RADII[link] - s->body_radius;
                if (between < gap) gap = between, nearest_link = link, nearest_person = person;
            }
        }
        float needed = (s->walking_speed + s->tool_speed / 2) * s->stopping_time + 0.1f;
        s->clear = gap < needed ? 0 : s->clear + (s->clear < UINT32_MAX);
        uint8_t zone = s->clear < 50 ? STOPPED : gap < needed + 1 ? REDUCED : FREE;
        s->share = zone == STOPPED ? 0 : MIN(s->share + 0.01f, clamp(gap - needed, 0.1f, 1));
        out[i] = (Output){zone, s->share, gap, nearest_link, nearest_person};
    }
    return (Progress){n, n};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* An arm that picks and places at the speed allowed, at 100 Hz, and people who walk about, in and out of the cameras' sight. */
static void generate(Input *in, size_t n)
{
    State s = initial;
    Output o = {0};
    double phase = 0, at[PEOPLE][2] = {{4, 0}, {0, 5}, {-6, 1}}, to[PEOPLE][2] = {{3, 1}, {1, 4}, {-4, 0}};
    for (size_t i = 0; i < n; i++) {
        phase += 0.012 * o.share;
        double turn = 1.4 * sin(phase), lift = 0.9 + 0.3 * cos(2 * phase), reach = 0, height = 0.6;
        Input x = {{{0, 0, 0.6}}};
        for (int j = 1; j < JOINTS; j++, lift -= 1) {
            reach += 0.9 / sqrt(j) * cos(lift), height += 0.9 / sqrt(j) * sin(lift);
            x.joints[j] = (Vector){reach * cos(turn), reach * sin(turn), height};
        }
        for (int p = 0; p < PEOPLE; p++) {
            if (chance(0.001)) to[p][0] = 4 * normal(), to[p][1] = 4 * normal();
            double dx = to[p][0] - at[p][0], dy = to[p][1] - at[p][1], pace = 0.012 / fmax(hypot(dx, dy), 0.5);
            at[p][0] += pace * dx, at[p][1] += pace * dy;
            x.people[p] = (Vector){at[p][0] + 0.015 * normal(), at[p][1] + 0.015 * normal(), 1.2 + 0.02 * normal()};
            x.tracked |= (hypot(at[p][0], at[p][1]) < 6) << p;
        }
        in[i] = x;
        process(&s, &x, 1, &o);
    }
}
#endif
