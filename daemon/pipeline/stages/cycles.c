#include "pipeline/stages/cycles.h"

#include <math.h>

gv_cycles gv_cycles_start(void) {
    return (gv_cycles){.peak = NAN, .valley = NAN, .high = NAN, .low = NAN};
}

void gv_cycles_add(gv_cycles *cycles, float value, float hysteresis) {
    if (isnan(value))
        return;
    cycles->high = fmaxf(cycles->high, value);
    cycles->low = fminf(cycles->low, value);
    int turn = 0;
    if (cycles->direction >= 0 && cycles->high - value > hysteresis)
        turn = -1;
    else if (cycles->direction <= 0 && value - cycles->low > hysteresis)
        turn = 1;
    if (turn == 0)
        return;
    /* The first move away from rest is no reversal. */
    if (cycles->direction > 0)
        cycles->peak = cycles->high;
    else if (cycles->direction < 0)
        cycles->valley = cycles->low;
    cycles->reversals += cycles->direction != 0;
    cycles->direction = turn;
    cycles->high = cycles->low = value;
}

void gv_cycles_shift(gv_cycles *cycles, float offset) {
    cycles->peak -= offset;
    cycles->valley -= offset;
    cycles->high -= offset;
    cycles->low -= offset;
}
