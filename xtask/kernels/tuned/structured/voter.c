#include "../programs/voter.c"
