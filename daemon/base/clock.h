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
