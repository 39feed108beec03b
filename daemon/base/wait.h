/* Waiting on a condition with a deadline. Any thread. */
#pragma once

#include "base/clock.h"

#include <pthread.h>
#include <stdbool.h>

/* The deadline is a gv_clock_steady() time. False once it has passed. */
static inline bool gv_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
    struct timespec time = {deadline / 1000000000, deadline % 1000000000};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &time) == 0;
}
