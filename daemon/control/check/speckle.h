/* What one image shows of the lighting, the focus and the speckle. Any thread. */
#pragma once

#include "compute/dic/correlator.h"

typedef struct {
    double saturated;  /* the share of the region's pixels at white */
    double contrast;   /* from the dark twentieth to the bright twentieth, as a share of white */
    double edge_width; /* pixels from dark to bright at the steepest edges: small when in focus */
    double size;       /* of a speckle in pixels: the full width of the autocorrelation at half its height */
    double coverage;   /* the share of pixels nearer to dark than to bright */
} gv_speckle;

/* `luminance` is [height, width]. The field's status says where the region and the textured specimen are.
 * What cannot be measured is NaN. */
gv_speckle gv_speckle_assess(const gv_array *luminance, double white, const gv_field *field);
