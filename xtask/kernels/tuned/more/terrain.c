/* Terrain awareness: the flight path is projected a minute ahead over a height map, and the sink rate has an envelope. */
#include "peer.h"

enum { SIDE = 64, CELL = 1000, LOOKS = 12 };
enum { NONE, SINK_RATE, CAUTION, PULL_UP };
typedef struct { float north, east, altitude, v_north, v_east, climb; bool gear_down; } Input;
typedef struct { uint8_t alert; float height, least; uint8_t seconds; } Output;
typedef struct { float clearance; uint8_t shown, differing; } State;
static const State initial = {150};

/* Ridges and valleys, in metres. */
#define ABS(x) ((x) < 0 ? -(x) : (x))
#define AT(r, c) 40 * ABS(((r) + (c) / 2) % 24 - 12) + 25 * ABS((c) % 18 - 9) + (r) * (c) * 7 % 60
#define AT4(r, c) AT(r, c), AT(r, c + 1), AT(r, c + 2), AT(r, c + 3)
#define AT16(r, c) AT4(r, c), AT4(r, c + 4), AT4(r, c + 8), AT4(r, c + 12)
#define ROW(r) {AT16(r, 0), AT16(r, 16), AT16(r, 32), AT16(r, 48)}
#define ROW4(r) ROW(r), ROW(r + 1), ROW(r + 2), ROW(r + 3)
#define ROW16(r) ROW4(r), ROW4(r + 4), ROW4(r + 8), ROW4(r + 12)
static const int16_t MAP[SIDE][SIDE] = {ROW16(0), ROW16(16), ROW16(32), ROW16(48)};

static inline float clamp(float x, float low, float high) { return MIN(MAX(x, low), high); }

static inline float ground(float north, float east)
{
    float y = clamp(north / CELL, 0, SIDE - 1.001f), x = clamp(east / CELL, 0, SIDE - 1.001f);
    int row = y, column = x;
    float across = x - column;
    float near = MAP[row][column] + across * (MAP[row][column + 1] - MAP[row][column]);
    float far = MAP[row + 1][column] + across * (MAP[row + 1][column + 1] - MAP[row + 1][column]);
    return near + (y - row) * (far - near);
}

static Progress process(State *restrict s, const Input *restrict in, size_t n, Output *restrict out)
{
    size_t i;
    for (i = 0; i < n; i++) {
        const Input *x = &in[i];
        REQUIRE(!isnan(x->north) && !isnan(x->east));
        float height = x->altitude - ground(x->north, x->east), needed = x->gear_down ? s->clearance / 3 : s->clearance, least = height;
        uint8_t seconds = 0;
        for (int t = 5; t <= 5 * LOOKS; t += 5) {
            float north = x->north + x->v_north * t, east = x->east + x->v_east * t;
            REQUIRE(!isnan(north) && !isnan(east));
            float gap = x->altitude + x->climb * t - ground(north, east);
            least = MIN(least, gap);
            if (gap < needed && !seconds) seconds = t;
        }
        uint8_t alert = seconds ? (seconds <= 25 ? PULL_UP : CAUTION) : height < 750 && -x->climb > 5 + height / 40 ? SINK_RATE : NONE;
        s->differing = alert == s->shown ? 0 : s->differing + 1;
        if (s->differing >= (alert > s->shown ? 3 : 20)) s->shown = alert, s->differing = 0;
        out[i] = (Output){s->shown, height, least, seconds};
    }
fault:
    return (Progress){i, i};
}

PEER(1, NO_FLUSH, 0)

#ifdef GENERATOR
/* An aircraft at 10 Hz that flies between waypoints, some of them low. */
static void generate(Input *in, size_t n)
{
    double north = 30000, east = 30000, altitude = 1500, heading = 0, climb = 0, to[3] = {40000, 30000, 1500};
    for (size_t i = 0; i < n; i++) {
        if (hypot(to[0] - north, to[1] - east) < 3000) to[0] = 8000 + below(48000), to[1] = 8000 + below(48000), to[2] = 500 + below(1500);
        heading += fmin(fmax(remainder(atan2(to[1] - east, to[0] - north) - heading, 2 * M_PI), -0.005), 0.005);
        climb += 0.02 * (fmin(fmax(0.02 * (to[2] - altitude), -10), 8) - climb);
        north += 7 * cos(heading), east += 7 * sin(heading), altitude += 0.1 * climb;
        in[i] = (Input){north + 2 * normal(), east + 2 * normal(), altitude + normal(), 70 * cos(heading) + 0.2 * normal(),
                        70 * sin(heading) + 0.2 * normal(), climb + 0.2 * normal(), to[2] < 600};
    }
}
#endif
