#include "../programs/geofence.c"
