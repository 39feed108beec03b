/* Speckles that reach white in one image and not in the other differ in shape, though nothing has moved. This
 * finds the patches where that spoils a match. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/assess.h"
#include "compute/dic/kernel/attempt.h"
#include "compute/dic/kernel/interpolate.h"

/* Clipping matters once it cuts a speckle by this part of white, and by this many times the residual. Lower
 * sends clean subsets to the slow solver. */
constexpr float GV_LEAST_CLIPPING = 1.0F / 255;
constexpr float GV_CLIPPED_OVER_RESIDUAL = 5.0F;
/* Smoothing lowers a small clipped speckle to this part of white. Lower leaves sound pixels out. */
constexpr float GV_SMOOTHED_WHITE = 0.9F;
/* In standard deviations of the template: how far below white smoothing spreads the damage, and how far above
 * the mean the believed pixels must reach to be enough. */
constexpr float GV_CLIPPING_MARGIN = 0.5F;
constexpr float GV_LEAST_BELIEVED = 1.0F;

/* The template value above which a match should leave pixels out; 0 for none. */
GV_GROUP float gv_clipping_limit(const gv_track *track, const gv_attempt *attempt, const float *constants,
                                 float residual, int terms) {
    float mean = constants[gv_constant_channel(terms, 0)], peak = constants[GV_CONSTANT_PEAK];
    float gain = gv_sampling_gain(track->interpolation);
    /* The target's white, as a value of the template. */
    float white = mean + gv_quotient(gain * track->white - attempt->level, attempt->contrast);
    float cut = white < track->white                      ? peak - white
                : peak > GV_SMOOTHED_WHITE * track->white ? white - track->white
                                                          : 0;

    if (!(cut > GV_LEAST_CLIPPING * track->white &&
          cut * cut > GV_CLIPPED_OVER_RESIDUAL * GV_CLIPPED_OVER_RESIDUAL * residual) ||
        attempt->status != GV_STATUS_OK || track->channels > 1)
        return 0;
    float deviation = gv_root(gv_quotient(constants[GV_CONSTANT_ENERGY], constants[GV_CONSTANT_PIXELS]));
    float limit = fminf(white, track->white) - GV_CLIPPING_MARGIN * deviation;
    return limit > mean + GV_LEAST_BELIEVED * deviation ? limit : 0;
}
