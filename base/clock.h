/* The two clocks. `engine` reads neither: there, time is an argument. */
#pragma once
#include <stdint.h>

int64_t clock_wall_ms(void);   /* since the Unix epoch */
int64_t clock_steady_ms(void); /* for intervals; never jumps */
