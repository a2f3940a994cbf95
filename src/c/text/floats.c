/* Every operation on floats is rounded once, to its own IEEE 754 type. */
#include <float.h>
#if FLT_RADIX != 2 || FLT_MANT_DIG != 24 || DBL_MANT_DIG != 53
#error "L1 needs float and double to be IEEE 754 binary32 and binary64"
#elif FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16 && FLT_EVAL_METHOD != 32
#error "L1 needs floats without excess precision: on 32-bit x86, compile with -msse2 -mfpmath=sse"
#elif defined __FAST_MATH__ || defined __ASSOCIATIVE_MATH__ || defined __RECIPROCAL_MATH__ \
    || defined __NO_SIGNED_ZEROS__ || (defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__) || defined _M_FP_FAST
#error "L1 needs exact floats: compile this file without -ffast-math or any of its parts"
#endif
L1_ASSUME(constants_are_double, sizeof 0.1 == 8);

#if defined __clang__
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma float_control(precise, on)
#pragma clang fp reassociate(off) contract(off)
#elif defined __GNUC__
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#elif defined _MSC_VER
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

/* Under -ffp-contract=fast clang ignores those pragmas, and no macro tells of it. On x86 the functions can do without
 * the instructions that fuse. Where others can fuse, each product is given a sum of its own to fuse with: that of a
 * negative zero which the compiler cannot see. */
#if !defined __clang__ || defined __wasm__ || (defined __arm__ && !defined __ARM_FEATURE_FMA) \
    || (defined __SSE2__ && !defined __FMA__ && !defined __FMA4__)
#define L1_MAY_FUSE 0
#define L1_FORGOES_FMA 0
#elif defined __SSE2__ && L1_HAS_BUILTINS
#define L1_MAY_FUSE 0
#define L1_FORGOES_FMA 1
#pragma clang attribute push(__attribute__((target("no-fma,no-fma4"))), apply_to = function)
#else
#define L1_MAY_FUSE 1
#define L1_FORGOES_FMA 0
#endif
