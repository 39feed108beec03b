/* Round numbers for the marks of an axis or a scale bar. Any thread. */
#pragma once

#include <math.h>

/* The largest of 1, 2 or 5 times a power of ten that is not above `size`, which is positive. */
static inline double gv_round_size(double size) {
    double power = pow(10, floor(log10(size))), digit = size / power;
    return power * (digit >= 5 ? 5 : digit >= 2 ? 2 : 1);
}

typedef struct {
    double first, step;
    int count;
} gv_ticks;

/* Three to eight marks between two different numbers. */
static inline gv_ticks gv_ticks_between(double low, double high) {
    double step = gv_round_size((high - low) / 3), first = ceil(low / step - 1e-9);
    double count = floor(high / step + 1e-9) - first + 1;
    return (gv_ticks){first, step, count > 0 && count < 20 ? (int)count : 0};
}

static inline double gv_tick(const gv_ticks *ticks, int index) {
    return (ticks->first + index) * ticks->step + 0.0;
}

/* Makes a range fit to divide by, and to mark. */
static inline void gv_range_widen(double *low, double *high) {
    if (!isfinite(*low) || !isfinite(*high))
        *low = *high = 0;
    double least = fmax(fmax(fabs(*low), fabs(*high)) * 1e-4, 1e-9);
    if (*high - *low < least) {
        *low -= least;
        *high += least;
    }
}
