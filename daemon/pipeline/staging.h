/* Frames for a caller that has no pool of them. They are kept for as long as the images' layout stays. Used
 * by one thread at a time. */
#pragma once

#include "pipeline/stage.h"

/* Set the first two members, and zero the rest. */
typedef struct {
    gv_backend *backend;
    bool keep_colour;
    gv_queue *queue;
    gv_views views; /* of the last load */
    gv_frame *frames[GV_MAX_VIEWS];
    gv_image_layout layouts[GV_MAX_VIEWS];
} gv_staging;

void gv_staging_clear(gv_staging *staging);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_staging, gv_staging_clear)

/* The queue that loads use, which is made at the first call. */
gv_queue *gv_staging_queue(gv_staging *staging, GError **error);

/* Stages one image for each view, or one pair, from ordinary pages or from the GPU's memory, and waits. */
bool gv_staging_load(gv_staging *staging, const gv_image *images, int views, GError **error);
