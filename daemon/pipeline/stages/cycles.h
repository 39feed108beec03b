/* Counts the load cycles of one signal. A plain value, which is stored in recordings. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t reversals;
    float peak, valley; /* the last of each; NaN before the first */
    float high, low;    /* the extremes since the last reversal; NaN before the first value */
    int64_t direction;  /* 1 rising, -1 falling, 0 not known yet */
} gv_cycles;

gv_cycles gv_cycles_start(void);

/* A reversal counts once the signal has turned back by more than the hysteresis. NaN is passed over. */
void gv_cycles_add(gv_cycles *cycles, float value, float hysteresis);

/* The signal has a new zero, `offset` above the old. */
void gv_cycles_shift(gv_cycles *cycles, float offset);

/* A cycle counts at its first reversal: at its peak, if the test began in tension. */
static inline int64_t gv_cycles_count(const gv_cycles *cycles) {
    return (cycles->reversals + 1) / 2;
}
