/* Clocks in nanoseconds. Any thread. */
#pragma once

#include "base/wall_clock.h"

#include <stdint.h>
#include <time.h>

static inline int64_t gv_clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* For intervals and deadlines. */
static inline int64_t gv_clock_steady(void) {
    return gv_clock_read(CLOCK_MONOTONIC);
}

/* Since 1970, for timestamps that users see. */
static inline int64_t gv_clock_wall(void) {
    return gv_wall_now();
}

/* The same for an earlier steady time. A thread that is held up between the two clocks reads them again. */
static inline int64_t gv_clock_wall_at(int64_t steady_ns) {
    enum { MOST_APART_NS = 250000, MOST_READINGS = 8 };
    for (int reading = 1;; reading++) {
        int64_t before = gv_clock_steady(), wall = gv_clock_wall(), after = gv_clock_steady();
        if (after - before < MOST_APART_NS || reading == MOST_READINGS)
            return wall - (after - steady_ns);
    }
}
