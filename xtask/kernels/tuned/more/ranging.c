/* Locates eight forklifts from their radio ranges to six anchors by Gauss-Newton steps, and slows those that come near each other. */
#include "peer.h"

enum { TAGS = 8 };
#define HEIGHT 4.5f /* of the anchors above the tags */
typedef struct { float x, y; } Point;
typedef struct { Point at; float residual; } Fit;
static const Point ANCHORS[6] = {{0, 0}, {30, -1}, {60, 0}, {60, 40}, {30, 41}, {0, 40}};
typedef struct { float metres[6]; uint8_t tag, heard; } Input;
typedef struct { float x, y, residual; uint8_t tag; bool slow; } Output;
typedef struct { float outlier, clearance; Point places[TAGS]; bool known[TAGS]; } State;
static const State initial = {.outlier = 0.4f, .clearance = 5};

/* One step from a guess. It fails if the anchors that were heard do not fix a point. */
static inline bool refine(Point guess, const float *metres, unsigned heard, float outlier, Fit *fit)
{
    float xx = 0, xy = 0, yy = 0, squares = 0;
    Point pull = {0};
    for (int a = 0; a < 6; a++) {
        if (!(heard >> a & 1)) continue;
        float dx = guess.x - ANCHORS[a].x, dy = guess.y - ANCHORS[a].y;
        float distance = sqrtf(dx * dx + dy * dy + HEIGHT * HEIGHT), error = metres[a] - distance;
        float weight = fabsf(error) > outlier ? outlier / fabsf(error) : 1;
        float ux = dx / distance, uy = dy / distance;
        xx += weight * ux * ux, xy += weight * ux * uy, yy += weight * uy * uy;
        pull.x += weight * ux * error, pull.y += weight * uy * error;
        squares += weight * error * error;
    }
    float determinant = xx * yy - xy * xy;
    if (determinant < 1e-5f) return false;
    fit->at = (Point){guess.x + (yy * pull.x - xy * pull.y) / determinant, guess.y + (xx * pull.y - xy * pull.x) / determinant};
    fit->residual = sqrtf(squares / __builtin_popcount(heard));
    return true;
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i, written = 0;
    for (i = 0; i < n; i++) {
        unsigned heard = in[i].heard & 0x3f, tag = in[i].tag;
        if (__builtin_popcount(heard) < 3) continue;
        REQUIRE(tag < TAGS);
        Fit fit = {s->known[tag] ? s->places[tag] : (Point){30, 20}};
        bool solved = true;
        for (int round = 0; round < 4; round++) {
            Point guess = fit.at;
            solved = refine(guess, in[i].metres, heard, s->outlier, &fit);
            if (!solved || fabsf(fit.at.x - guess.x) + fabsf(fit.at.y - guess.y) < 0.02f) break;
        }
        s->known[tag] = solved;
        if (!solved) continue;
        s->places[tag] = fit.at;

        bool slow = false;
        for (unsigned t = 0; t < TAGS; t++) {
            if (t == tag || !s->known[t]) continue;
            float dx = s->places[t].x - fit.at.x, dy = s->places[t].y - fit.at.y;
            if (dx * dx + dy * dy < s->clearance * s->clearance) slow = true;
        }
        out[written++] = (Output){fit.at.x, fit.at.y, fit.residual, tag, slow};
    }
fault:
    return (Progress){i, written};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* The trucks drive from place to place and wait there, and range in turn. Some anchors go unheard, or are heard by a reflection. */
static void generate(Input *in, size_t n)
{
    struct { double x, y, to_x, to_y; } trucks[TAGS], *t;
    for (t = trucks; t < trucks + TAGS; t++) t->x = t->to_x = 3 + 54 * uniform(), t->y = t->to_y = 3 + 34 * uniform();
    for (size_t i = 0; i < n; i++) {
        t = &trucks[i % TAGS];
        double left = hypot(t->to_x - t->x, t->to_y - t->y);
        if (left > 0.3) t->x += 0.25 * (t->to_x - t->x) / left, t->y += 0.25 * (t->to_y - t->y) / left;
        else if (chance(0.01)) t->to_x = 3 + 54 * uniform(), t->to_y = 3 + 34 * uniform();
        in[i] = (Input){.tag = i % TAGS};
        for (int a = 0; a < 6; a++) {
            double distance = hypot(hypot(t->x - ANCHORS[a].x, t->y - ANCHORS[a].y), HEIGHT);
            if (chance(0.002 * distance)) continue;
            in[i].heard |= 1 << a;
            in[i].metres[a] = distance + 0.08 * normal() + (chance(0.03) ? exponential(1.2) : 0);
        }
    }
}
#endif
