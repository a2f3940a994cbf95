#include "../programs/antilock.c"
