#include "../programs/mahony.c"
