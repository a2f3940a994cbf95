/* Collars on a dairy herd: features of each burst of acceleration, a forest of small trees that names the behaviour, and alerts for each cow. */
#include "peer.h"

enum { RESTING, RUMINATING, GRAZING, WALKING };
enum { HEAT, OFF_FEED, DOWN };
enum { COWS = 64, BURST = 16, PERIOD = 120, TREES = 5 };
typedef struct { uint8_t feature[7]; float split[7]; uint8_t vote[8]; } Tree;
static const Tree FOREST[TREES] = {
    {{1, 1, 0, 4, 4, 3, 1}, {70, 22, -250, 13, 4, 170, 110}, {0, 0, 0, 1, 2, 3, 1, 3}},
    {{0, 1, 2, 2, 3, 1, 3}, {-260, 45, 20, 15, 190, 24, 60}, {0, 2, 2, 3, 0, 1, 1, 3}},
    {{2, 3, 0, 1, 4, 1, 1}, {45, 16, -230, 25, 5, 240, 95}, {0, 1, 0, 1, 2, 3, 1, 3}},
    {{3, 2, 0, 1, 0, 2, 4}, {50, 19, -280, 28, -300, 210, 9}, {0, 1, 2, 1, 2, 3, 3, 3}},
    {{1, 2, 1, 0, 3, 0, 0}, {26, 21, 85, -400, 12, -240, -270}, {2, 0, 0, 1, 2, 1, 2, 3}},
};
typedef struct { int16_t x[BURST], y[BURST], z[BURST]; uint16_t cow; } Input;
typedef struct { uint64_t burst; float usual; uint32_t count; uint16_t cow; uint8_t kind; } Output;
typedef struct { uint32_t spent[4], bursts, still; float walking, feeding; } Cow;
typedef struct { float heat_ratio, feed_ratio; Cow cows[COWS]; uint64_t burst; } State;
static const State initial = {2.5f, 0.35f, {[0 ... COWS - 1] = {.walking = 12, .feeding = 75}}};

static inline int32_t mean(const int16_t *samples)
{
    int32_t sum = 0;
    for (int k = 0; k < BURST; k++) sum += samples[k];
    return sum / BURST;
}

static inline void features(const Input *c, float values[5])
{
    int32_t mx = mean(c->x), my = mean(c->y), mz = mean(c->z), effort = 0, jerk = 0, crossings = 0;
    int64_t sway = 0;
    for (int k = 0; k < BURST; k++) {
        int32_t side = c->y[k] - my;
        effort += __builtin_abs(c->x[k] - mx) + __builtin_abs(side) + __builtin_abs(c->z[k] - mz);
        sway += (int64_t)side * side;
    }
    for (int k = 1; k < BURST; k++) {
        jerk += __builtin_abs(c->z[k] - c->z[k - 1]);
        crossings += (c->z[k] > mz) != (c->z[k - 1] > mz);
    }
    values[0] = mx, values[1] = (float)effort / BURST, values[2] = (float)jerk / (BURST - 1);
    values[3] = sqrtf((float)sway / BURST), values[4] = crossings;
}

static inline int classify(const float values[5])
{
    uint8_t votes[4] = {0};
    for (const Tree *tree = FOREST; tree < FOREST + TREES; tree++) {
        unsigned node = 0;
        for (int level = 0; level < 3; level++) node = 2 * node + (values[tree->feature[node]] > tree->split[node] ? 2 : 1);
        votes[tree->vote[node - 7]]++;
    }
    int best = 0;
    for (int k = 1; k < 4; k++)
        if (votes[k] > votes[best]) best = k;
    return best;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++, s->burst++) {
        uint16_t id = in[i].cow;
        float values[5];
        features(&in[i], values);
        int doing = classify(values);
        REQUIRE(id < COWS);
        Cow *cow = &s->cows[id];
        cow->spent[doing]++;
        cow->still = doing == RESTING ? ADD(cow->still, 1) : 0;
        if (cow->still == 90) out[written++] = (Output){s->burst, 0, 90, id, DOWN};
        if (++cow->bursts < PERIOD) continue;

        uint32_t walked = cow->spent[WALKING], fed = cow->spent[GRAZING] + cow->spent[RUMINATING];
        if (walked > s->heat_ratio * cow->walking + 10) out[written++] = (Output){s->burst, cow->walking, walked, id, HEAT};
        else if (fed < s->feed_ratio * cow->feeding) out[written++] = (Output){s->burst, cow->feeding, fed, id, OFF_FEED};
        *cow = (Cow){{0}, 0, cow->still, cow->walking + 0.1f * (walked - cow->walking), cow->feeding + 0.1f * (fed - cow->feeding)};
    }
fault:
    return (Progress){i, written};
}

PEER(2, NO_FLUSH, 0)

#ifdef GENERATOR
/* Sixty cows that report in turn and keep to one behaviour for a while. Now and then one is in heat or ill. */
static void generate(Input *in, size_t n)
{
    static const double pitch[4] = {0, -40, -520, -90}, swing[4] = {2, 22, 75, 150}, rate[4] = {0.3, 1.5, 1.1, 0.8}, noise[4] = {5, 8, 28, 35};
    struct { int doing, unwell, restless; } cows[60] = {{0}};
    for (size_t i = 0, id = 0; i < n; i++, id = (id + 1 + chance(0.03)) % 60) {
        __auto_type c = &cows[id];
        c->unwell = c->unwell ? c->unwell - 1 : chance(0.00005) ? 300 : 0;
        c->restless = c->restless ? c->restless - 1 : chance(0.0001) ? 250 : 0;
        if (chance(0.12)) {
            double u = uniform();
            c->doing = c->unwell && chance(0.85) ? RESTING : c->restless && chance(0.5) ? WALKING : u < 0.27 ? RESTING : u < 0.57 ? RUMINATING : u < 0.91 ? GRAZING : WALKING;
        }
        int d = c->doing;
        double lean = pitch[d] + 70 * normal(), size = lognormal(swing[d], 0.25), phase = 6.283 * uniform();
        for (int k = 0; k < BURST; k++) {
            double a = phase + rate[d] * k;
            in[i].x[k] = lean + 0.6 * size * sin(a + 1) + noise[d] * normal();
            in[i].y[k] = size * cos(a) + noise[d] * normal();
            in[i].z[k] = 1000 - lean * lean / 2000 + size * sin(a) + noise[d] * normal();
        }
        in[i].cow = id;
    }
}
#endif
