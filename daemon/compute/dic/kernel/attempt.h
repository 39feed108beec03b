/* One patch's solve in progress, and the sizes that the host needs to keep those of tiled patches. */
#pragma once

#include "compute/dic/kernel/kernels.h"

struct gv_attempt {
    gv_warp warp;
    gv_warp best, best_gradient; /* where the fit was best so far, to step from again with more damping */
    float best_zncc, damping;
    float step;           /* the last one's length in pixels */
    float zncc, contrast; /* the target's contrast over the template's */
    float level;          /* the interpolated target's mean in its last channel; NaN for a tiled patch */
    float give_up;        /* a ZNCC below which the attempt is of no use */
    gv_point start;
    gv_model model;
    int iterations;
    int via;    /* the point whose anchor leads to the working reference */
    int status; /* GV_ATTEMPT_RUNNING or a gv_status */
};

enum { GV_ATTEMPT_RUNNING = -1 };

/* Sums over a template's pixels, with values taken less a pedestal. Monomials are in gv_monomial's order. */
enum {
    GV_MOMENT_PIXELS,
    GV_MOMENT_VALUE,
    GV_MOMENT_SQUARE,
    GV_MOMENT_ROUGH_PIXELS,
    GV_MOMENT_ROUGHNESS,
    GV_MOMENT_PEAK,                                                  /* no sum, but the highest */
    GV_MOMENT_SLOPES,                                                /* [2 * term + axis] */
    GV_MOMENT_VALUE_SLOPES = GV_MOMENT_SLOPES + GV_MAX_PARAMETERS,   /* likewise */
    GV_MOMENT_PRODUCTS = GV_MOMENT_VALUE_SLOPES + GV_MAX_PARAMETERS, /* [3 * monomial + axis + axis] */
    GV_MOMENT_COUNT = GV_MOMENT_PRODUCTS + 3 * 15,
};

/* Sums over the warped target g, less a pedestal, with the template f. */
enum {
    GV_SUM_G,
    GV_SUM_GG,
    GV_SUM_FG,
    GV_SUM_OUTSIDE, /* not 0 if a pixel left the view */
    GV_SUM_SLOPES,  /* [2 * term + axis] */
    GV_SUM_COUNT = GV_SUM_SLOPES + GV_MAX_PARAMETERS,
};
