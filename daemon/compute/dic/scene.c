#include "compute/dic/scene.h"

enum { SMALLEST_LEVEL = 48, SMALLEST_IMAGE = 16, ROWS_AROUND = GV_PLANE_BORDER + 1, TAPS_AROUND = 4 };

/* With more lone pixels than one in so many, they are the pattern. */
enum { DEFECTS_ONE_IN = 200 };

static size_t origin_offset(int pitch) {
    return (size_t)ROWS_AROUND * pitch + GV_PLANE_MARGIN;
}

void *gv_plane_start(float *data, int pitch) {
    return data - origin_offset(pitch);
}

static gv_plane plane_new(gv_arena *arena, int width, int height, int channels) {
    /* This puts the rows of a subset into different cache sets, and a column into different banks of a GPU.
     */
    int pitch = 32 * (gv_div_up(width + 2 * GV_PLANE_MARGIN, 32) | 1) + 4;
    gv_plane plane = {nullptr, width, height, pitch, (size_t)pitch * (height + 2 * ROWS_AROUND)};
    float *start = gv_arena_array(arena, GV_MEMORY_DEVICE, float, plane.channel_stride *channels);
    plane.data = start ? start + origin_offset(pitch) : nullptr;
    return plane;
}

static gv_view view_new(gv_scene *scene, bool target, bool template) {
    const gv_frame_shape *shape = &scene->shape;
    gv_view view = {};
    if (target)
        view.coefficients = plane_new(scene->arena, shape->width, shape->height, shape->channels);
    if (template) {
        view.values = plane_new(scene->arena, shape->width, shape->height, shape->channels);
        view.gradients = plane_new(scene->arena, shape->width, shape->height, shape->channels).data;
    }
    return view;
}

static bool choose_levels(gv_scene *scene, GError **error) {
    const gv_solver_params *params = &scene->params;
    int side = gv_min(scene->shape.width, scene->shape.height), possible = 0;
    if (side < SMALLEST_IMAGE)
        return gv_fail(error, GV_ERROR_INVALID,
                       "correlation needs frames of at least %d×%d pixels, not %d×%d", SMALLEST_IMAGE,
                       SMALLEST_IMAGE, scene->shape.width, scene->shape.height);
    while (possible < GV_MAX_PYRAMID_LEVEL && side >> (possible + 1) >= SMALLEST_LEVEL)
        possible++;
    int automatic = gv_max(gv_min(possible, side >= 2000 ? 4 : 3), params->pyramid_last);
    scene->levels = params->pyramid_first < 0 ? automatic : params->pyramid_first;
    if (scene->levels < params->pyramid_last)
        return gv_fail(error, GV_ERROR_INVALID,
                       "correlation.pyramid.last: %d is coarser than the first level, %d",
                       params->pyramid_last, scene->levels);
    if (side >> scene->levels < SMALLEST_IMAGE)
        return gv_fail(error, GV_ERROR_INVALID,
                       "correlation.pyramid.%s: level %d leaves too little of a %d×%d frame",
                       params->pyramid_first < 0 ? "last" : "first", scene->levels, scene->shape.width,
                       scene->shape.height);
    return true;
}

bool gv_scene_init(gv_scene *scene, gv_backend *backend, gv_purpose purpose, const gv_solver_params *params,
                   gv_description description, const gv_frame_shape *shape, GError **error) {
    *scene = (gv_scene){.params = *params, .description = description, .shape = *shape};
    if (!choose_levels(scene, error))
        return false;
    gv_image_layout layout = gv_layout_mono(shape->width, shape->height, shape->dtype);
    scene->queue = gv_queue_new(backend, purpose == GV_PURPOSE_GAUGES, error);
    scene->reference = scene->queue ? gv_frame_new(backend, &layout, false, error) : nullptr;
    if (!scene->reference)
        return false;
    scene->reference->shape.white = shape->white;
    scene->kernels = gv_queue_kernels(scene->queue)->dic;
    scene->arena = gv_arena_new(backend, purpose);
    scene->filter = gv_filter_design(params->interpolation, gv_scene_first_smoothing(params));
    /* A power of two keeps the sums of deep images in range, and changes no digit. */
    scene->grey_level = isfinite(shape->white) ? ldexpf(1, 7 - ilogbf(shape->white)) : 1;

    size_t runs = (size_t)gv_div_up(shape->width, GV_DEFECT_RUN) * shape->height;
    scene->defects = (gv_defect_args){.pitch = scene->reference->pitch,
                                      .width = shape->width,
                                      .height = shape->height,
                                      .dtype = shape->dtype,
                                      .defects = gv_arena_alloc(scene->arena, GV_MEMORY_DEVICE, runs)};
    scene->spare_frame =
        gv_arena_alloc(scene->arena, GV_MEMORY_DEVICE, scene->reference->pitch * shape->height);

    bool eulerian = description == GV_EULERIAN;
    scene->present = view_new(scene, true, eulerian);
    scene->original = view_new(scene, eulerian, !eulerian);
    if (params->reference != GV_REFERENCE_FIRST)
        scene->working = view_new(scene, eulerian, !eulerian);
    scene->plane_bytes = sizeof(float) * scene->present.coefficients.channel_stride * shape->channels;
    scene->present_pyramid[0] = scene->present.coefficients;
    scene->original_pyramid[0] = eulerian ? scene->original.coefficients : scene->original.values;
    for (int level = 1; level <= scene->levels; level++) {
        scene->present_pyramid[level] =
            plane_new(scene->arena, shape->width >> level, shape->height >> level, 1);
        scene->original_pyramid[level] =
            plane_new(scene->arena, shape->width >> level, shape->height >> level, 1);
    }
    return true;
}

void gv_scene_clear(gv_scene *scene) {
    gv_queue_free(scene->queue);
    if (scene->matcher)
        gv_matcher_free(scene->matcher);
    gv_frame_free(scene->reference);
    gv_arena_free(scene->arena);
}

static void make_template(gv_scene *scene, const gv_view *view) {
    gv_template_args args = {
        .coefficients = scene->present.coefficients, .values = view->values, .gradients = view->gradients};
    for (int k = 0; k < 3; k++) {
        args.value[k] = scene->filter.value[k];
        args.slope[k] = scene->filter.slope[k];
    }
    scene->kernels->template_row(scene->queue, &args, scene->shape.height * scene->shape.channels);
}

/* Of the pixels that filtering a window reads. */
static void mend_defects(gv_scene *scene, gv_rectangle window) {
    int around = GV_MAX_FILTER_RADIUS;
    gv_rectangle read =
        gv_rectangle_meet((gv_rectangle){window.x - around, window.y - around, window.width + 2 * around,
                                         window.height + 2 * around},
                          (gv_rectangle){0, 0, scene->shape.width, scene->shape.height});
    gv_defect_args *args = &scene->defects;
    int span = GV_DEFECT_RUN * GV_MENDED_RUNS, first = read.x / span;
    args->source = scene->frame->luminance;
    args->window = (gv_rectangle){first, read.y, gv_div_up(read.x + read.width, span) - first, read.height};
    size_t pixel = gv_dtype_size(args->dtype), at = read.y * args->pitch + read.x * pixel;
    gv_queue_copy_rows(scene->queue, (char *)args->mended + at, args->pitch, (const char *)args->source + at,
                       args->pitch, read.width * pixel, read.height);
    scene->kernels->mend_defects(scene->queue, args, args->window.width * args->window.height);
}

static void filter_windows(gv_scene *scene, const gv_rectangle *windows, int count) {
    const gv_frame *frame = scene->frame;
    gv_prefilter_args args = {.source_pitch = frame->pitch,
                              .dtype = frame->shape.dtype,
                              .plane = scene->present.coefficients,
                              .radius = scene->filter.radius,
                              .gain = scene->grey_level,
                              .window_count = count};
    for (int k = 0; k <= args.radius; k++)
        args.taps[k] = scene->filter.taps[k];
    for (int i = 0; i < count; i++)
        args.windows[i] =
            (gv_rectangle){windows[i].x - TAPS_AROUND, windows[i].y - TAPS_AROUND,
                           windows[i].width + 2 * TAPS_AROUND, windows[i].height + 2 * TAPS_AROUND};
    gv_range_push(scene->queue, "prefilter");
    for (int i = 0; i < count && scene->defects.mended; i++)
        mend_defects(scene, args.windows[i]);
    for (int channel = 0; channel < scene->shape.channels; channel++) {
        args.source = scene->defects.mended        ? scene->defects.mended
                      : scene->shape.channels == 1 ? frame->luminance
                                                   : frame->colour[channel];
        args.plane.data = gv_plane_at(&scene->present.coefficients, channel, 0, 0);
        scene->kernels->prefilter(scene->queue, &args);
    }
    gv_range_pop(scene->queue);
}

void gv_scene_complete(gv_scene *scene) {
    if (!scene->partial)
        return;
    scene->partial = false;
    filter_windows(scene, &(gv_rectangle){0, 0, scene->shape.width, scene->shape.height}, 1);
    if (scene->description == GV_EULERIAN)
        make_template(scene, &scene->present);
}

void gv_scene_smooth(gv_scene *scene, float smoothing) {
    if (smoothing == scene->filter.noise.smoothing)
        return;
    scene->filter = gv_filter_design(scene->params.interpolation, smoothing);
    scene->partial = true;
    gv_scene_complete(scene);
}

static bool check_frame(const gv_scene *scene, const gv_frame *frame, GError **error) {
    const gv_frame_shape *given = &frame->shape, *own = &scene->shape;
    if (given->width != own->width || given->height != own->height || given->dtype != own->dtype ||
        given->channels < own->channels)
        return gv_fail(error, GV_ERROR_INVALID,
                       "a %d×%d frame of %s cannot be correlated with a %d×%d one of %s", given->width,
                       given->height, gv_dtype_word(given->dtype), own->width, own->height,
                       gv_dtype_word(own->dtype));
    return true;
}

bool gv_scene_find_defects(gv_scene *scene, const gv_frame *frame, GError **error) {
    gv_defect_args *args = &scene->defects;
    if (!check_frame(scene, frame, error))
        return false;
    if (scene->shape.channels > 1 || !isfinite(scene->shape.white))
        return true;
    int runs = gv_div_up(args->width, GV_DEFECT_RUN) * args->height, count = 0;
    g_autofree uint8_t *found = g_malloc(runs);
    args->source = frame->luminance;
    args->white = scene->shape.white;
    scene->kernels->find_defects(scene->queue, args, runs);
    gv_queue_copy(scene->queue, found, args->defects, runs);
    if (!gv_queue_wait(scene->queue, error))
        return false;
    for (int run = 0; run < runs; run++)
        count += found[run] ? __builtin_popcount(found[run]) : 0;
    args->mended =
        count > 0 && count < args->width * args->height / DEFECTS_ONE_IN ? scene->spare_frame : nullptr;
    return true;
}

bool gv_scene_show(gv_scene *scene, const gv_frame *frame, const gv_rectangle *windows, int window_count,
                   GError **error) {
    if (!check_frame(scene, frame, error))
        return false;
    scene->frame = frame;
    scene->partial = true;
    scene->pyramid_made = scene->matched = false;
    if (window_count > 0)
        filter_windows(scene, windows, window_count);
    else
        gv_scene_complete(scene);
    return true;
}

static void keep(gv_scene *scene, const gv_view *view) {
    const gv_plane *from = &scene->present.coefficients;
    gv_scene_complete(scene);
    if (view->gradients)
        make_template(scene, view);
    else
        gv_queue_copy(scene->queue, gv_plane_start(view->coefficients.data, from->pitch),
                      gv_plane_start(from->data, from->pitch), scene->plane_bytes);
}

static void make_pyramid(gv_scene *scene, const gv_plane *pyramid) {
    for (int level = 1; level <= scene->levels; level++)
        scene->kernels->halve_row(scene->queue, &(gv_halve_args){pyramid[level - 1], pyramid[level]},
                                  pyramid[level].height);
}

void gv_scene_keep_original(gv_scene *scene) {
    const gv_frame *frame = scene->frame;
    keep(scene, &scene->original);
    make_pyramid(scene, scene->original_pyramid);
    gv_queue_copy_rows(scene->queue, scene->reference->luminance, scene->reference->pitch,
                       scene->defects.mended ? scene->defects.mended : frame->luminance, frame->pitch,
                       frame->shape.width * gv_dtype_size(frame->shape.dtype), frame->shape.height);
    scene->matcher_has_reference = false;
}

void gv_scene_keep_working(gv_scene *scene) {
    keep(scene, &scene->working);
}

void gv_scene_aim(const gv_scene *scene, bool working, gv_track *track) {
    const gv_view *reference = working ? &scene->working : &scene->original;
    bool eulerian = scene->description == GV_EULERIAN;
    const gv_view *template = eulerian ? &scene->present : reference;
    track->noise = scene->filter.noise;
    track->smooth = scene->params.interpolation <= GV_BSPLINE5 && track->noise.smoothing >= 0.5F;
    track->working = working;
    track->values = template->values;
    track->gradients = template->gradients;
    track->target = (eulerian ? reference : &scene->present)->coefficients;
    track->windowed = scene->partial;
}

void gv_scene_pyramids(gv_scene *scene, gv_search_args *args) {
    gv_scene_complete(scene);
    if (!scene->pyramid_made)
        make_pyramid(scene, scene->present_pyramid);
    scene->pyramid_made = true;
    bool eulerian = scene->description == GV_EULERIAN;
    for (int level = 0; level <= scene->levels; level++) {
        args->templates[level] = (eulerian ? scene->present_pyramid : scene->original_pyramid)[level];
        args->targets[level] = (eulerian ? scene->original_pyramid : scene->present_pyramid)[level];
    }
    args->first_level = scene->levels;
    args->last_level = scene->params.pyramid_last;
    args->stride = scene->params.pyramid_stride;
}

const gv_matches *gv_scene_matches(gv_scene *scene, GError **error) {
    if (!scene->matcher)
        scene->matcher = gv_matcher_new(gv_queue_backend(scene->queue), &GV_MATCH_DEFAULTS,
                                        &scene->reference->shape, error);
    if (!scene->matcher)
        return nullptr;
    if (!scene->matcher_has_reference)
        scene->matcher_has_reference = gv_matcher_set_reference(scene->matcher, scene->reference, error);
    if (scene->matcher_has_reference && !scene->matched)
        scene->matched = gv_matcher_match(scene->matcher, scene->frame, error);
    return scene->matched ? gv_matcher_result(scene->matcher) : nullptr;
}
