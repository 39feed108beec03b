/* Turns what a check measured into recommendations and words. Any thread. */
#pragma once

#include "compute/noise_floor.h"
#include "lab/speckle.h"
#include "schema/settings.h"

typedef struct {
    int frames;
    gv_speckle speckle;
    gv_noise_floor noise;
    double textured; /* the share of the region's points that have texture */
    double measured; /* the share of those that were measured */
    double gauge_size;
    double epipolar;     /* the matches' median distance from their lines; NaN unless in stereo */
    const cJSON *source; /* its facts, as in `status` */
} gv_findings;

/* A new object: the `check` of the command's reply. */
cJSON *gv_verdict(const gv_findings *findings, const gv_settings *settings);
