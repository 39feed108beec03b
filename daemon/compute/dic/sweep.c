#include "compute/dic/sweep.h"

enum {
    LEAST_LEADER_SPACING = 2, /* points */
    LEAST_OVERLAP = 2,        /* steps to a subset's side, for sharing to pay */
    WIDEST_SHARED = 65,       /* a subset's side; blocks overlap by as much */
};

static bool has_leaders(const gv_track *track) {
    return track->grid.columns > 0 && track->node_side >= LEAST_LEADER_SPACING;
}

static int cells_down(const gv_tracker *tracker) {
    return gv_div_up(tracker->scene->shape.height, GV_CELL_SIDE);
}

void gv_sweep_allocate(gv_tracker *tracker) {
    gv_scene *scene = tracker->scene;
    gv_track *track = &tracker->track;
    gv_overlap *overlap = &track->overlap;
    int side = 2 * track->half_subset + 1;
    /* A GPU's build of these kernels has not been run on hardware. */
    if (gv_backend_has_gpu(gv_queue_backend(scene->queue)))
        return;
    if (!has_leaders(track) || track->model != GV_MODEL_AFFINE || track->channels > 1 ||
        track->interpolation != GV_BSPLINE3 || track->policy == GV_REFERENCE_PREVIOUS ||
        side < LEAST_OVERLAP * track->grid.step || side > WIDEST_SHARED)
        return;
    overlap->cells_across = gv_div_up(scene->shape.width, GV_CELL_SIDE);
    overlap->block_stride = GV_BLOCK_WIDTH - (int)gv_round_up(side - 1, GV_CELL_SIDE);
    overlap->blocks_across = (scene->shape.width - side) / overlap->block_stride + 1;
    size_t cells = (size_t)overlap->cells_across * cells_down(tracker);
    size_t sums = (size_t)track->grid.rows * overlap->blocks_across * GV_BAND_SUMS * GV_BLOCK_WIDTH;
    size_t samples = (size_t)scene->present.coefficients.pitch * scene->shape.height;
    overlap->cells = gv_arena_array(scene->arena, GV_MEMORY_DEVICE, gv_cell, cells);
    overlap->bands = gv_arena_array(scene->arena, GV_MEMORY_DEVICE, float, sums);
    overlap->samples = gv_arena_array(scene->arena, GV_MEMORY_DEVICE, float, samples);
}

int gv_sweep_items(const gv_track *track) {
    const gv_grid *grid = &track->grid;
    return track->leading
               ? gv_div_up(grid->columns, track->node_side) * gv_div_up(grid->rows, track->node_side)
               : track->count;
}

/* The leaders count as solved in the same round as the rest. */
static void solve_leaders(gv_tracker *tracker) {
    gv_track *track = &tracker->track;
    track->leading = true;
    gv_tracker_attempt(tracker, gv_sweep_items(track), nullptr);
    track->leading = false;
    track->round--;
}

static void follow(gv_tracker *tracker, bool leading) {
    gv_track *track = &tracker->track;
    track->leading = leading;
    tracker->scene->kernels->follow(tracker->scene->queue, track, gv_sweep_items(track));
    track->leading = false;
}

static bool shares(const gv_track *track) {
    return track->overlap.cells && track->smooth;
}

/* Few seeds are left for the exact solver after the shared one, unless the specimen is unusual. */
static bool solve_the_rest(gv_tracker *tracker, GError **error) {
    const gv_scene *scene = tracker->scene;
    const gv_track *track = &tracker->track;
    if (!shares(track))
        return gv_tracker_attempt(tracker, track->count, error);
    int cells = track->overlap.cells_across * cells_down(tracker);
    gv_range_push(scene->queue, "shared solve");
    scene->kernels->blend_cell(scene->queue, track, cells);
    scene->kernels->sample_cell(scene->queue, track, cells);
    scene->kernels->sum_band(scene->queue, track,
                             track->grid.rows * track->overlap.blocks_across *
                                 (GV_BLOCK_WIDTH / GV_CELL_SIDE));
    scene->kernels->solve_shared(scene->queue, track, track->count);
    gv_range_pop(scene->queue);
    return gv_tracker_attempt(tracker, tracker->node_count, error);
}

bool gv_sweep(gv_tracker *tracker, GError **error) {
    const gv_track *track = &tracker->track;
    bool predicted = track->seeding == GV_SEED_PREDICTED;
    if (!has_leaders(track) || track->seeding == GV_SEED_GIVEN || !(predicted || track->overlap.cells))
        return gv_tracker_attempt(tracker, track->count, error);
    solve_leaders(tracker);
    if (predicted) {
        follow(tracker, true);
        solve_leaders(tracker);
        follow(tracker, false);
    }
    return solve_the_rest(tracker, error);
}

bool gv_sweep_between_nodes(gv_tracker *tracker, GError **error) {
    if (!shares(&tracker->track))
        return true;
    tracker->track.round--;
    return solve_the_rest(tracker, error);
}
