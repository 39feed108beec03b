/* The design of the prefilter, which smooths an image and turns it into interpolation coefficients at once.
 */
#pragma once

#include "compute/dic/kernel/kernels.h"

typedef struct {
    int radius;
    float taps[GV_MAX_FILTER_RADIUS + 1]; /* from the centre out; they sum to 1 */
    float value[3], slope[3];             /* as in gv_template_args */
    gv_noise_gains noise;
} gv_filter;

gv_filter gv_filter_design(gv_interpolation interpolation, float smoothing);
