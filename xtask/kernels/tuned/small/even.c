/* The threshold kernel, with a level that 50% of its readings pass. */
#define LEVEL 50
#include "threshold.c"
