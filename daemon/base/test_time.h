/* The test's own time: when a picture was taken, in nanoseconds on a clock of which only differences count.
 * For a live source that is the frame's time_ns. An image file has one only if something records it.
 * Any thread. */
#pragma once

#include <math.h>
#include <stdint.h>

constexpr int64_t GV_UNTIMED = INT64_MIN;

/* NaN if either time is unknown. */
static inline double gv_seconds_between(int64_t from_ns, int64_t to_ns) {
    return from_ns == GV_UNTIMED || to_ns == GV_UNTIMED ? NAN
                                                        : (double)(((long double)to_ns - from_ns) / 1e9L);
}
