/* The images that patches are matched between: the present frame, the original reference and the working one.
 * It owns a queue and an arena, which its trackers share. One thread at a time. */
#pragma once

#include "compute/dic/filter.h"
#include "compute/match/matcher.h"

/* An image as the solver reads it: coefficients if it is a target, values and gradients if it is a template.
 */
typedef struct {
    gv_plane coefficients, values;
    float *gradients;
} gv_view;

typedef struct {
    gv_queue *queue;
    gv_arena *arena;
    const gv_dic_kernels *kernels;
    gv_solver_params params;
    gv_description description;
    gv_frame_shape shape;
    gv_filter filter;   /* of the smoothing in force */
    float grey_level;   /* of the source, in the planes' units */
    size_t plane_bytes; /* of all channels, from gv_plane_start */

    gv_view present, original, working;
    const gv_frame *frame; /* the present one */
    bool partial;          /* only windows of it have been filtered */

    gv_defect_args defects; /* `mended` is NULL unless the reference has stuck pixels */
    void *spare_frame;

    int levels; /* of the pyramids, above the full size */
    gv_plane original_pyramid[GV_MAX_PYRAMID_LEVEL + 1], present_pyramid[GV_MAX_PYRAMID_LEVEL + 1];
    bool pyramid_made, matched; /* for the present frame */

    /* Features are needed only after a loss, so the reference's are found then, from a copy of it. */
    gv_frame *reference;
    gv_matcher *matcher;
    bool matcher_has_reference;
} gv_scene;

/* `auto` smoothing starts here, in pixels. Less leaves a bias towards whole pixels; more adds scatter. */
constexpr float GV_USUAL_SMOOTHING = 0.7F;

static inline float gv_scene_first_smoothing(const gv_solver_params *params) {
    return params->smoothing < 0 ? GV_USUAL_SMOOTHING : params->smoothing;
}

/* Whether or not it succeeds, gv_scene_clear must follow. The arena's check is left to the caller. */
bool gv_scene_init(gv_scene *scene, gv_backend *backend, gv_purpose purpose, const gv_solver_params *params,
                   gv_description description, const gv_frame_shape *shape, GError **error);
void gv_scene_clear(gv_scene *scene);

/* Makes a frame the present one. With windows, only what the solver needs to sample within them is filtered.
 */
bool gv_scene_show(gv_scene *scene, const gv_frame *frame, const gv_rectangle *windows, int window_count,
                   GError **error);

/* Changes the smoothing, and filters the present frame again. The references must then be kept anew. */
void gv_scene_smooth(gv_scene *scene, float smoothing);

/* Finds the stuck pixels of a frame that is about to become the reference. */
bool gv_scene_find_defects(gv_scene *scene, const gv_frame *frame, GError **error);

/* Filters the rest of a partial frame. */
void gv_scene_complete(gv_scene *scene);

void gv_scene_keep_original(gv_scene *scene);
void gv_scene_keep_working(gv_scene *scene);

/* Points a track's pass at the present frame and one of the references. */
void gv_scene_aim(const gv_scene *scene, bool working, gv_track *track);

/* Fills in a search's pyramids and levels. */
void gv_scene_pyramids(gv_scene *scene, gv_search_args *args);

/* Features of the original reference found in the present frame. */
const gv_matches *gv_scene_matches(gv_scene *scene, GError **error);

/* The first byte of the allocation that a plane's pixel (0, 0) lies in. */
void *gv_plane_start(float *data, int pitch);
