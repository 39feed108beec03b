/* The time of day, which an administrator or a time server may step at any moment.
 *
 * *Level time* counts nanoseconds since 1970 too, but takes no step after the process first read it. A
 * clock's *shift* is its reading less the level time. Any thread. */
#pragma once

#include <stdint.h>

/* The system's clock, less the steps that it has taken while held. */
int64_t gv_wall_now(void);

/* Between these, gv_wall_now takes no step. Holds nest. */
void gv_wall_hold(void);
void gv_wall_release(void);

int64_t gv_wall_level(void);

/* The system clock's present shift: the sum of its steps. */
int64_t gv_wall_shift(void);

/* The shift that the system's clock had when another program read `time_ns` from it, not long ago. 0 for a
 * time that is of some other clock. */
int64_t gv_wall_shift_of_reading(int64_t time_ns);

/* The same for a time that was read from either clock at about this level time. */
int64_t gv_wall_shift_near(int64_t time_ns, int64_t level_ns);
