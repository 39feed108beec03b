/* Makes each stage's compute object from the settings. The caller owns the part. Any thread. */
#pragma once

#include "compute/frame.h"
#include "engine/part.h"
#include "schema/settings.h"

typedef struct {
    gv_backend *backend;
    const gv_settings *settings;
    gv_frame_shape shape;
    const gv_image *mask; /* or NULL */
} gv_stage_recipe;

typedef gv_part *gv_stage_maker(const gv_stage_recipe *recipe, GError **error);

/* Their objects are a gv_sobel, a gv_correlator, a gv_extensometer and a gv_matcher. */
gv_stage_maker gv_stage_sobel, gv_stage_field, gv_stage_gauges, gv_stage_match;
