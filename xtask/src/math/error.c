/* `error CASES [exhaustive]` prints each function's greatest error, and fails if one is an ulp or more. */
#include <complex.h>
#include <float.h>
#include <stdbool.h>

#include "ours.inc"

#include <mpfr.h>

enum { BATCH = 1000, SWEEP = 256 };

typedef struct {
    const char *name;
    Run *run;
    bool is_f32;
    int arity;
    void (*exact)(mpfr_t result, mpfr_t x, mpfr_t y);
    double (*wide)(double x, double y);
} Function;

typedef struct { double ulps, x, y; } Worst;

#define ARGUMENTS_1(x, y) x
#define ARGUMENTS_2(x, y) x, y
#define FUNCTION(name, id, type, libm, arity)                                                                    \
    static void exact_##id(mpfr_t z, mpfr_t x, mpfr_t y) { (mpfr_##name)(z, ARGUMENTS_##arity(x, y), MPFR_RNDN); } \
    static double wide_##id(double x, double y) { return name(ARGUMENTS_##arity(x, y)); }
#include "functions.h"
#undef FUNCTION

static const Function functions[] = {
#define FUNCTION(name, id, type, libm, arity) {#id, run_##id, sizeof(type) == 4, arity, exact_##id, wide_##id},
#include "functions.h"
};

/* Special values, the ends of the ranges, and the points at which a method changes. */
static const double edges[] = {
    0, 1, 2, 3, 0.5, 0.35, 0.4142, 0.6, 1 / 0.6, 10, 20, 750, 5e5, 1e-9, 1e-10, 1e-37, 1e100, 1e-100, 1e150, 1e-150,
    INFINITY, NAN, M_SQRT2, M_SQRT1_2, M_PI_4, M_PI_2, M_PI, M_LN2 / 2, 88.72284, 103.972,
    709.782712893384, 745.1332191019411, 0x1p53, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, FLT_MAX, FLT_MIN, FLT_TRUE_MIN,
    /* The double and the float that are nearest to a multiple of pi/2. */
    0x1.6ac5b262ca1ffp849, 0x1.f37c8ap95,
};
enum { EDGES = sizeof edges / sizeof *edges };

static double argument(bool is_f32) {
    double sign = random_bits() >> 63 ? -1 : 1, range = is_f32 ? 150 : 1075, edge = edges[random_bits() % EDGES];
    switch (random_bits() % 8) {
    case 0: return sign * exp2(between(-range, range));
    case 1: return sign * edge * (1 + between(-1, 1) * exp2(between(is_f32 ? -24 : -53, -2)));
    case 2: return sign * M_PI_2 * floor(exp2(between(0, 22)));
    case 3: return between(-range, range) * M_LN2;
    case 4: return sign * exp2(between(-12, 6));
    case 5: return round(between(-20, 20));
    default: return between(-1, 1) * (1 + random_bits() % 2);
    }
}

/* The first cases are all pairs of edges, with all signs. */
static void make_case(const Function *f, long number, double *x, double *y) {
    if (number < 4 * EDGES * EDGES) {
        *x = edges[number / 4 % EDGES] * (number & 1 ? -1 : 1);
        *y = edges[number / 4 / EDGES] * (number & 2 ? -1 : 1);
    } else {
        *x = argument(f->is_f32), *y = argument(f->is_f32);
        /* Just off a base of 1, and a point near a diagonal. */
        if (f->arity == 2 && number % 8 == 1) *x = 1 + between(-0.05, 0.05);
        if (f->arity == 2 && number % 8 == 2) *y = *x * between(-2, 2);
        /* A power near the ends of the range, where the logarithm's error counts most. */
        if (!strncmp(f->name, "pow", 3) && number % 2) *x = fabs(*x), *y = between(-1, 1) * (f->is_f32 ? 104 : 745) / log(*x);
    }
    /* Without `volatile`, gcc 12 vectorises the two roundings away. */
    volatile float narrow[] = {*x, *y};
    if (f->is_f32) *x = narrow[0], *y = narrow[1];
}

/* The true result is `nearest + rest`, times a power of two that keeps a subnormal's rest from vanishing. */
static double ulps(bool is_f32, double got, double nearest, double rest, int scale) {
    double rounded = is_f32 ? (float)ldexp(nearest, -scale) : ldexp(nearest, -scale);
    if (isnan(got) || isnan(rounded)) return isnan(got) && isnan(rounded) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(rounded)) return INFINITY;
    if (isinf(got) || isinf(rounded) || nearest == 0) return got == rounded ? 0 : INFINITY;
    int exponent = ilogb(nearest), least = (is_f32 ? -126 : -1022) + scale;
    return fabs(ldexp(ldexp(got, scale) - nearest - rest, (is_f32 ? 23 : 52) - (exponent < least ? least : exponent)));
}

static void note(Worst *worst, double error, double x, double y) {
    if (!(error <= worst->ulps)) *worst = (Worst){error, x, y};
}

static void try_cases(const Function *f, long count, Worst *worst) {
    mpfr_t x, y, z;
    mpfr_inits2(128, x, y, z, (mpfr_ptr)0);
    for (long first = 0; first < count; first += BATCH) {
        double pairs[BATCH][2];
        union { float narrow[2 * BATCH]; double wide[2 * BATCH]; } in, out, single;
        for (int i = 0; i < BATCH; i++) {
            make_case(f, first + i, &pairs[i][0], &pairs[i][1]);
            for (int k = 0; k < f->arity; k++)
                if (f->is_f32) in.narrow[f->arity * i + k] = pairs[i][k];
                else in.wide[f->arity * i + k] = pairs[i][k];
        }
        f->run(&in, &out, BATCH, BATCH);
        f->run(&in, &single, BATCH, 1);
        for (int i = 0; i < BATCH; i++) {
            double got = f->is_f32 ? out.narrow[i] : out.wide[i], alone = f->is_f32 ? single.narrow[i] : single.wide[i];
            mpfr_set_d(x, pairs[i][0], MPFR_RNDN), mpfr_set_d(y, pairs[i][1], MPFR_RNDN);
            f->exact(z, x, y);
            int scale = mpfr_regular_p(z) && mpfr_get_exp(z) < -900 ? 200 : 0;
            mpfr_mul_2si(z, z, scale, MPFR_RNDN);
            double nearest = mpfr_get_d(z, MPFR_RNDN);
            mpfr_sub_d(z, z, nearest, MPFR_RNDN);
            double error = ulps(f->is_f32, got, nearest, mpfr_get_d(z, MPFR_RNDN), scale);
            bool agree = isnan(got) ? isnan(alone) : !memcmp(&got, &alone, sizeof got);
            note(worst, agree ? error : INFINITY, pairs[i][0], pairs[i][1]);
        }
    }
    mpfr_clears(x, y, z, (mpfr_ptr)0);
}

/* Quick guesses at a function's values for a sweep of floats, which have one exponent and so are evenly spaced. */
static void estimate(const Function *f, const float x[SWEEP], double guess[SWEEP]) {
    double first = f->wide(x[0], 0), middle = f->wide(x[SWEEP / 2], 0), last = f->wide(x[SWEEP - 1], 0);
    double slope = first == last ? 0 : (last - first) / (SWEEP - 1);
    bool is_sine = !strcmp(f->name, "sin_f32"), is_cosine = !strcmp(f->name, "cos_f32");
    if (fabs(x[0]) > 1 && isfinite(x[0]) && (is_sine || is_cosine || !strcmp(f->name, "tan_f32"))) {
        double complex point = cexp(I * (double)x[0]), turn = cexp(I * ((double)x[1] - x[0]));
        for (int i = 0; i < SWEEP; i++, point *= turn)
            guess[i] = is_sine ? cimag(point) : is_cosine ? creal(point) : cimag(point) / creal(point);
    } else if (fabs(first + slope * (SWEEP / 2) - middle) > fabs(middle) * 0x1p-32 || isnan(first) != isnan(last)) {
        for (int i = 0; i < SWEEP; i++) guess[i] = f->wide(x[i], 0);
    } else {
        for (int i = 0; i < SWEEP; i++) guess[i] = first + slope * i;
    }
}

/* The C library's double is exact enough to judge a float. A result that a guess rounds to needs no closer look. */
static void try_every_float(const Function *f, Worst *worst) {
    for (uint64_t first = 0; first < 1ull << 32; first += SWEEP) {
        uint32_t bits[SWEEP];
        float in[SWEEP], out[SWEEP], rounded[SWEEP];
        double guess[SWEEP];
        for (int i = 0; i < SWEEP; i++) bits[i] = first + i;
        memcpy(in, bits, sizeof in);
        f->run(in, out, SWEEP, SWEEP);
        estimate(f, in, guess);
        for (int i = 0; i < SWEEP; i++) rounded[i] = guess[i];
        if (!memcmp(rounded, out, sizeof out)) continue;
        for (int i = 0; i < SWEEP; i++)
            if (memcmp(&rounded[i], &out[i], sizeof *out) && !(isnan(rounded[i]) && isnan(out[i])))
                note(worst, ulps(true, out[i], f->wide(in[i], 0), 0, 0), in[i], 0);
    }
}

int main(int count, char **arguments) {
    int status = 0;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const Function *f = &functions[i];
        Worst worst = {0};
        try_cases(f, atol(arguments[1]), &worst);
        if (count > 2 && f->is_f32 && f->arity == 1) try_every_float(f, &worst);
        printf("%-10s %.3f ulp at %.17g", f->name, worst.ulps, worst.x);
        printf(f->arity == 2 ? ", %.17g\n" : "\n", worst.y);
        fflush(stdout);
        status |= !(worst.ulps < 1);
    }
    return status;
}
