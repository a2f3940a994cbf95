/* Makes a server of programs that are linked with it. The client chooses by the numbers of a program and a core. */
#include <stdlib.h>

#include "remote.h"

extern const remote_core *const remote_programs[];

const remote_core *remote_choose(void) {
    const remote_core *cores = remote_programs[remote_receive_number()];
    return &cores[remote_receive_number()];
}

/* Each buffer has just the size that is needed, for the sanitizers to guard, and an empty one is null. */
unsigned char *remote_allocate(size_t slot, size_t length) {
    (void)slot;
    return length > 0 ? calloc(length, 1) : NULL;
}

void remote_free(size_t slot, unsigned char *bytes) {
    (void)slot;
    free(bytes);
}
