#include "pipeline/staging.h"

void gv_staging_clear(gv_staging *staging) {
    g_clear_pointer(&staging->queue, gv_queue_free);
    for (int view = 0; view < GV_MAX_VIEWS; view++)
        g_clear_pointer(&staging->frames[view], gv_frame_free);
    staging->views = (gv_views){};
}

gv_queue *gv_staging_queue(gv_staging *staging, GError **error) {
    if (!staging->queue)
        staging->queue = gv_queue_new(staging->backend, false, error);
    return staging->queue;
}

static bool make_room(gv_staging *staging, int view, const gv_image_layout *layout, GError **error) {
    if (staging->frames[view] && gv_layout_equal(&staging->layouts[view], layout))
        return true;
    gv_frame_free(staging->frames[view]);
    staging->frames[view] = gv_frame_new(staging->backend, layout, staging->keep_colour, error);
    staging->layouts[view] = *layout;
    return staging->frames[view] != nullptr;
}

bool gv_staging_load(gv_staging *staging, const gv_image *images, int views, GError **error) {
    gv_image halves[2];
    if (images->layout.pair) {
        halves[0] = gv_image_view(images, 0);
        halves[1] = gv_image_view(images, 1);
        images = halves;
        views = 2;
    }
    staging->views.count = 0;
    if (!gv_staging_queue(staging, error))
        return false;
    for (int view = 0; view < views; view++)
        if (!make_room(staging, view, &images[view].layout, error))
            return false;
    for (int view = 0; view < views; view++) {
        gv_frame_stage(staging->queue, staging->frames[view], &images[view], GV_MEMORY_HOST);
        staging->views.frames[staging->views.count++] = staging->frames[view];
    }
    return gv_queue_wait(staging->queue, error);
}
