/* What one image shows of the lighting, the focus and the speckle. Any thread. */
#pragma once

#include "compute/dic/correlator.h"

typedef struct {
    double saturated;  /* the share of the region's pixels at the most that the camera gives */
    double contrast;   /* from the dark twentieth to the bright twentieth, as a share of that */
    double edge_width; /* pixels from dark to bright at the steepest edges: small when in focus */
    double size;       /* of a speckle in pixels: the full width of the autocorrelation at half its height */
    double coverage;   /* the share of pixels nearer to dark than to bright */
} gv_speckle;

typedef struct {
    double format; /* the largest value that the pixel format holds */
    double camera; /* the largest that the camera says it gives, or NaN */
    bool noisy;    /* the frames differ by noise, so no part of the picture is level by itself */
} gv_white;

/* `luminance` is [height, width]. The field's status says where the region and the textured specimen are.
 * What cannot be measured is NaN. */
gv_speckle gv_speckle_assess(const gv_array *luminance, gv_white white, const gv_field *field);
