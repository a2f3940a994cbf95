#include "../programs/nav6.c"
