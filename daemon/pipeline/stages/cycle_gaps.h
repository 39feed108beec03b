/* Tells whether a count of cycles may have missed some, from the frames in which its signal had no reading.
 * A plain value that starts zeroed, and is stored in recordings. */
#pragma once

#include <stdint.h>

/* Stands for any number of frames. */
constexpr int64_t GV_UNKNOWN_FRAMES = INT32_MAX;

typedef struct {
    int64_t gaps;
    int64_t missed;     /* frames since the last reading */
    int64_t since_turn; /* frames since the last reversal; 0 if there was none since the last gap */
    int64_t half_cycle; /* frames between the last two reversals; 0 until that is known */
    int64_t early;      /* the most frames missed while it was not */
} gv_cycle_gaps;

void gv_cycle_gaps_miss(gv_cycle_gaps *self, int64_t frames);

/* A frame has a reading, at which the count may have `turned`. */
void gv_cycle_gaps_read(gv_cycle_gaps *self, bool turned);

/* Stretches without a reading that lasted a quarter of a cycle or more, or may have. */
static inline int64_t gv_cycle_gaps_count(const gv_cycle_gaps *self) {
    return self->gaps + (self->early > 0);
}
