#include "../programs/rtmon.c"
