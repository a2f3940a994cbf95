/* What was asked of the compiler for floats ends here, in case this file is part of a larger one. */
#if L1_FORGOES_FMA
#pragma clang attribute pop
#elif defined __GNUC__ && !defined __clang__
#pragma GCC pop_options
#endif
