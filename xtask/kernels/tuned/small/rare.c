/* The threshold kernel, with a level that 1% of its readings pass. */
#define LEVEL 73.26
#include "threshold.c"
