/* What the application and the board know of each other. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>

void board_put(char c);

void control_start(void);
/* Runs in the timer's interrupt, and returns whether to go on. */
bool control_tick(void);

#endif
