/* Images of a speckled specimen whose motion is known exactly. The pattern is a formula, evaluated in double
 * precision where each pixel's material came from, so no interpolation is shared with the code under test. */
#pragma once

#include "base/image.h"

/* All zero is rest. The stretches and the turn are about `centre`. */
typedef struct {
    double centre[2], shift[2];
    double stretch[2]; /* change of length over length along x and y, before the turn */
    double degrees;    /* from +x towards +y */
    double bend;       /* adds bend × (x - centre x)² to v */
    double crack_x;    /* material to the right of this also moves by `opening` */
    double opening[2];
} gv_motion;

/* All zero is a clean 8-bit image of ordinary speckle. */
typedef struct {
    unsigned pattern; /* which specimen */
    unsigned noise_seed;
    double noise;      /* standard deviation in 8-bit grey levels */
    double fading;     /* the part of the contrast that is gone */
    double dimming;    /* the part of the light that is gone */
    double coarsening; /* speckles are 1 + this times the usual size */
    double wear;       /* radians: the pattern turns into an unrelated one as this goes to π/2 */
    bool black_and_white;
    double glare[3]; /* x, y and radius of a saturated disc */
    double bloom[3]; /* x, y and sigma of a Gaussian highlight that adds 250 grey levels at its peak */
} gv_look;

/* Where the material at a point of the reference has gone. */
void gv_motion_apply(const gv_motion *motion, const double from[2], double to[2]);

/* Where the material now at a point came from. False inside an open crack. */
bool gv_motion_undo(const gv_motion *motion, const double at[2], double from[2]);

/* Fills an unpadded monochrome image of 8 or 16 bits. */
void gv_motion_render(const gv_image *image, const gv_motion *motion, const gv_look *look);
