#include "compute/dic/tracker.h"

#include "compute/dic/kernel/attempt.h"
#include "compute/dic/kernel/constants.h"
#include "compute/dic/recovery.h"
#include "compute/dic/sweep.h"

#include <libdeflate.h>
#include <string.h>

enum {
    TILE_PIXELS = 1024,
    TILE_MULTIPLE = 32, /* the widest vector of lanes */
    MOST_TILES = 1 << 17,
    STEPS_BETWEEN_CHECKS = 4, /* of tiled patches, on a GPU */
    CHANGED_ONE_IN = 128,     /* points must be lost or gained for matches to be spread within the frame */
    MOST_RESCUES = 4,         /* rounds in a row that only the adaptive solver gains ground in */
    MOST_ROUNDS = 60000,      /* what a point's `round` can count */
};

/* A nearest-neighbour interpolant jumps, so steps do not shrink below about this. */
constexpr float nearest_tolerance = 0.15F;

static bool on_gpu(const gv_tracker *tracker) {
    return gv_backend_has_gpu(gv_queue_backend(tracker->scene->queue));
}

static void *upload(gv_tracker *tracker, const void *data, size_t bytes) {
    void *copy = data ? gv_arena_alloc(tracker->scene->arena, GV_MEMORY_DEVICE, bytes) : nullptr;
    if (copy) {
        gv_queue_copy(tracker->scene->queue, copy, data, bytes);
        tracker->checksum = libdeflate_crc32(tracker->checksum, data, bytes);
    }
    return copy;
}

static void allocate_tiles(gv_tracker *tracker, const gv_patch *patches) {
    gv_track *track = &tracker->track;
    gv_arena *arena = tracker->scene->arena;
    int tiles = 1;
    for (int i = 0; i < track->count; i++)
        tiles = gv_max(tiles, patches[i].box.width * patches[i].box.height / TILE_PIXELS);
    track->tiles = (int)gv_round_up(gv_min(tiles, MOST_TILES / gv_max(track->count, 1)), TILE_MULTIPLE);
    track->partials = gv_arena_array(arena, GV_MEMORY_DEVICE, float,
                                     (size_t)track->count * track->channels * GV_MOMENT_COUNT * track->tiles);
}

static void allocate(gv_tracker *tracker) {
    gv_track *track = &tracker->track;
    gv_arena *arena = tracker->scene->arena;
    size_t count = track->count, warps = count * 2 * track->terms;
    size_t constants = count * gv_constant_count(track->terms, track->channels);
    track->states = gv_arena_array(arena, GV_MEMORY_DEVICE, gv_point_state, count);
    track->subsets = gv_arena_array(arena, GV_MEMORY_DEVICE, gv_subset, count);
    track->patches = gv_arena_array(arena, GV_MEMORY_DEVICE, gv_patch, count);
    track->rivals = gv_arena_array(arena, GV_MEMORY_DEVICE, float, count);
    track->samples = gv_arena_array(arena, GV_MEMORY_DEVICE, gv_sample, count);
    track->claims = gv_arena_array(arena, GV_MEMORY_DEVICE, float, count);
    track->seeds = gv_arena_array(arena, GV_MEMORY_DEVICE, float, warps);
    track->warps = gv_arena_array(arena, GV_MEMORY_DEVICE, float, warps);
    track->history = gv_arena_array(arena, GV_MEMORY_DEVICE, float, warps);
    track->velocities = gv_arena_array(arena, GV_MEMORY_DEVICE, float, warps);
    track->tallies = gv_arena_alloc(arena, GV_MEMORY_SHARED, (count / GV_TALLY_SPAN + 1) * GV_TALLY_FLAGS);
    tracker->hints = gv_arena_array(arena, GV_MEMORY_SHARED, gv_hint, MIN(count, GV_MOST_HINTS));
    tracker->constants[0] = tracker->constants[1] = gv_arena_array(arena, GV_MEMORY_DEVICE, float, constants);
    if (track->policy == GV_REFERENCE_FIRST)
        return;
    track->anchors = gv_arena_array(arena, GV_MEMORY_DEVICE, gv_anchor, count);
    track->bases = gv_arena_array(arena, GV_MEMORY_DEVICE, float, warps);
    if (track->description != GV_EULERIAN)
        tracker->constants[1] = gv_arena_array(arena, GV_MEMORY_DEVICE, float, constants);
}

void gv_tracker_init(gv_tracker *tracker, gv_scene *scene, const gv_patch_set *set) {
    const gv_solver_params *params = &scene->params;
    const gv_patch *patches = &g_array_index(set->patches, gv_patch, 0);
    size_t count = set->patches->len;
    *tracker = (gv_tracker){.scene = scene, .node_count = (int)set->nodes->len};
    gv_track *track = &tracker->track;
    *track = (gv_track){
        .count = (int)count,
        .terms = gv_model_terms(params->model),
        .channels = scene->shape.channels,
        .model = params->model == GV_MODEL_AUTO ? GV_MODEL_AFFINE : params->model,
        .may_resize = params->subset == GV_AUTO && !set->tiled,
        .may_curve = params->model == GV_MODEL_AUTO,
        .follows_marks = set->marks && params->model == GV_MODEL_AUTO,
        .bounds = set->bounds,
        .node_side = set->node_side,
        .interpolation = params->interpolation,
        .description = scene->description,
        .policy = params->reference,
        .max_iterations = params->max_iterations,
        .half_subset = gv_usual_subset(params) / 2,
        .tolerance = fmaxf(params->tolerance, params->interpolation == GV_NEAREST ? nearest_tolerance : 0),

        .min_zncc = params->min_zncc,
        .white = scene->shape.white * scene->grey_level,

        .lens = params->lens,
        .grid = set->grid,
        .given = params->start == GV_START_GIVEN ? params->given : (gv_point){0, 0},
    };
    track->grid.step =
        gv_max(track->grid.step, 1); /* scattered patches have none, and kernels divide by it */
    track->laid = upload(tracker, patches, count * sizeof *patches);
    track->masks = upload(tracker, set->masks->data, set->masks->len * sizeof(int));
    track->links = upload(tracker, set->links.bytes, count);
    track->clearance = upload(tracker, set->clearance.bytes, count);
    tracker->nodes = upload(tracker, set->nodes->data, set->nodes->len * sizeof(int));
    tracker->plain = track->terms == GV_AFFINE_TERMS && track->channels == 1 && set->masks->len == 0 &&
                     track->interpolation == GV_BSPLINE3;
    track->textures = gv_arena_array(scene->arena, GV_MEMORY_DEVICE, gv_texture, count);
    if (track->textures && track->may_resize)
        gv_queue_copy(scene->queue, track->textures, set->textures->data, count * sizeof *track->textures);
    allocate(tracker);
    gv_sweep_allocate(tracker);
    if (set->tiled)
        allocate_tiles(tracker, patches);
    if (set->tiled || (tracker->plain && on_gpu(tracker)))
        track->attempts = gv_arena_array(scene->arena, GV_MEMORY_DEVICE, gv_attempt, count);
    if (on_gpu(tracker)) {
        track->worklist = gv_arena_array(scene->arena, GV_MEMORY_DEVICE, gv_worklist, 1);
        track->listed = gv_arena_array(scene->arena, GV_MEMORY_DEVICE, int, GV_NO_WORK *count);
    }
    if (set->grid.columns == 0)
        tracker->patches = gv_arena_array(scene->arena, GV_MEMORY_HOST, gv_patch, count);
    if (tracker->patches)
        memcpy(tracker->patches, patches, count * sizeof *patches);
}

static gv_track *aim(gv_tracker *tracker, bool working) {
    gv_scene_aim(tracker->scene, working, &tracker->track);
    tracker->track.constants = tracker->constants[working];
    return &tracker->track;
}

static void prepare(gv_tracker *tracker, bool working) {
    const gv_scene *scene = tracker->scene;
    const gv_track *track = aim(tracker, working);
    gv_range_push(scene->queue, "prepare reference");
    if (track->tiles > 0)
        scene->kernels->prepare_tile(scene->queue, track, track->count * track->tiles);
    if (track->tiles == 0 && track->terms == GV_AFFINE_TERMS)
        scene->kernels->prepare_affine(scene->queue, track, track->count);
    else
        scene->kernels->prepare_any(scene->queue, track, track->count);
    scene->kernels->assess(scene->queue, track, track->count);
    if (!working && !track->sizing)
        scene->kernels->sift(scene->queue, track, track->count);
    gv_range_pop(scene->queue);
}

void gv_tracker_prepare_anchors(gv_tracker *tracker) {
    if (tracker->scene->description != GV_EULERIAN)
        prepare(tracker, true);
}

/* Waits for the queue, and adds up what the last tallying kernel counted. */
static bool count_flags(const gv_tracker *tracker, int *tally, GError **error) {
    if (!gv_queue_wait(tracker->scene->queue, error))
        return false;
    memset(tally, 0, GV_TALLY_FLAGS * sizeof *tally);
    for (int span = 0; span < gv_div_up(tracker->track.count, GV_TALLY_SPAN); span++)
        for (int flag = 0; flag < GV_TALLY_FLAGS; flag++)
            tally[flag] += tracker->track.tallies[span * GV_TALLY_FLAGS + flag];
    return true;
}

static bool survey(gv_tracker *tracker, GError **error) {
    const gv_scene *scene = tracker->scene;
    scene->kernels->survey(scene->queue, &tracker->track, tracker->track.count);
    return count_flags(tracker, tracker->survey, error);
}

bool gv_tracker_survey(gv_tracker *tracker, GError **error) {
    const gv_scene *scene = tracker->scene;
    gv_track *track = &tracker->track;
    tracker->memory = (gv_tracker_memory){};
    track->sizing = true;
    track->raw = (gv_raw_image){scene->reference->luminance, scene->reference->pitch, scene->shape.dtype,
                                scene->grey_level};
    scene->kernels->reset(scene->queue, track, track->count);
    scene->kernels->unsize(scene->queue, track, track->count);
    prepare(tracker, false);
    return survey(tracker, error);
}

bool gv_tracker_settle(gv_tracker *tracker, GError **error) {
    const gv_scene *scene = tracker->scene;
    gv_track *track = &tracker->track;
    while (tracker->survey[GV_SURVEY_UNSETTLED] > 0) {
        prepare(tracker, false);
        if (!survey(tracker, error))
            return false;
    }
    scene->kernels->sift(scene->queue, track, track->count);
    if (track->tiles == 0) {
        gv_queue_fill(scene->queue, track->rivals, 0, sizeof(float) * track->count);
        scene->kernels->peaks(scene->queue, &(gv_search_args){.track = *track, .nodes = tracker->nodes},
                              tracker->node_count);
        scene->kernels->share_rivals(scene->queue, track, track->count);
    }
    track->sizing = false;
    return survey(tracker, error);
}

static bool solve_tiled(gv_tracker *tracker, const gv_track *track, GError **error) {
    const gv_scene *scene = tracker->scene;
    int tally[GV_TALLY_FLAGS];
    scene->kernels->begin_tiled(scene->queue, track, track->count);
    do {
        for (int step = 0; step < (on_gpu(tracker) ? STEPS_BETWEEN_CHECKS : 1); step++) {
            scene->kernels->sum_tile(scene->queue, track, track->count * track->tiles);
            scene->kernels->step_tiled(scene->queue, track, track->count);
        }
        scene->kernels->unfinished(scene->queue, track, track->count);
        if (!count_flags(tracker, tally, error))
            return false;
    } while (tally[GV_TALLY_PENDING] > 0);
    return true;
}

static gv_passes aim_at_both(gv_tracker *tracker) {
    gv_passes passes = {.working = *aim(tracker, true)};
    passes.original = *aim(tracker, false);
    return passes;
}

static bool solve(gv_tracker *tracker, GError **error) {
    const gv_scene *scene = tracker->scene;
    gv_passes passes = aim_at_both(tracker);
    const gv_track *track = &passes.original;
    bool anchored = tracker->memory.anchored > 0;
    if (track->tiles > 0)
        return (!anchored || solve_tiled(tracker, &passes.working, error)) &&
               solve_tiled(tracker, track, error);
    if (tracker->plain) {
        scene->kernels->solve_plain(scene->queue, track, gv_sweep_items(track));
        passes.original.waiting = gv_min(track->waiting, tracker->memory.anchored);
    }
    if (track->terms == GV_QUADRATIC_TERMS)
        scene->kernels->solve_quadratic(scene->queue, &passes, gv_sweep_items(track));
    else if (anchored || !tracker->plain)
        scene->kernels->solve_affine(scene->queue, &passes, gv_sweep_items(track));
    return true;
}

bool gv_tracker_attempt(gv_tracker *tracker, int waiting, GError **error) {
    tracker->track.waiting = waiting;
    gv_range_push(tracker->scene->queue, "solve");
    bool done = solve(tracker, error);
    gv_range_pop(tracker->scene->queue);
    tracker->track.judged = false;
    tracker->track.round++;
    return done;
}

static void report(gv_tracker *tracker) {
    const gv_scene *scene = tracker->scene;
    tracker->report.track = tracker->track;
    gv_range_push(scene->queue, "strain and report");
    scene->kernels->report(scene->queue, &tracker->report, tracker->track.count);
    gv_range_pop(scene->queue);
}

/* A model without strain misses motion in every subset, so its misfit says nothing. */
static void adapt(gv_tracker *tracker) {
    const gv_scene *scene = tracker->scene;
    const gv_passes passes = aim_at_both(tracker);
    const gv_track *track = &passes.original;
    if (track->tiles > 0 || !gv_model_strains(track->model))
        return;
    gv_range_push(scene->queue, "adapt");
    scene->kernels->screen(scene->queue, track, track->count);
    scene->kernels->adapt(scene->queue, &passes, track->count);
    gv_range_pop(scene->queue);
}

bool gv_tracker_judge(gv_tracker *tracker, bool with_report, GError **error) {
    const gv_scene *scene = tracker->scene;
    adapt(tracker);
    gv_range_push(scene->queue, "judge");
    scene->kernels->judge(scene->queue, &tracker->track, tracker->track.count);
    gv_range_pop(scene->queue);
    if (with_report)
        report(tracker);
    tracker->track.judged = true, tracker->track.early = false;
    return count_flags(tracker, tracker->tally, error);
}

static bool spread(gv_tracker *tracker, GError **error) {
    const gv_scene *scene = tracker->scene;
    gv_track *track = &tracker->track;
    int tally[GV_TALLY_FLAGS] = {[GV_TALLY_PENDING] = track->grid.columns};
    while (tally[GV_TALLY_PENDING] > 0 && track->round < MOST_ROUNDS) {
        scene->kernels->spread(scene->queue, track, track->count);
        if (!count_flags(tracker, tally, error) ||
            (tally[GV_TALLY_PENDING] > 0 && !gv_tracker_attempt(tracker, tally[GV_TALLY_PENDING], error)))
            return false;
        track->grown = !track->early;
    }
    return true;
}

static bool judge_again(gv_tracker *tracker, GError **error) {
    tracker->track.round++;
    return gv_tracker_judge(tracker, false, error);
}

bool gv_tracker_grow(gv_tracker *tracker, GError **error) {
    int rescues = 0;
    do {
        int round = tracker->track.round;
        if (!spread(tracker, error) || (!tracker->track.judged && !gv_tracker_judge(tracker, false, error)))
            return false;
        /* With no seed to try, the adaptive solver's finds still wait for a judgement. */
        if (tracker->track.round == round && tracker->tally[GV_TALLY_PENDING] > 0 &&
            !judge_again(tracker, error))
            return false;
    } while (tracker->tally[GV_TALLY_PENDING] > tracker->tally[GV_TALLY_OK] / CHANGED_ONE_IN &&
             ++rescues < MOST_RESCUES);
    return true;
}

bool gv_tracker_start(gv_tracker *tracker, GError **error) {
    const gv_scene *scene = tracker->scene;
    gv_track *track = &tracker->track;
    if (scene->description == GV_EULERIAN)
        prepare(tracker, false);
    track->round = 1;
    track->early = true, track->grown = false;
    track->cold = tracker->memory.best_ok == 0;
    track->seeding = scene->params.start != GV_START_PREDICTED ? GV_SEED_GIVEN
                     : track->cold                             ? GV_SEED_NONE
                                                               : GV_SEED_PREDICTED;
    scene->kernels->predict(scene->queue, track, track->count);
    return track->seeding == GV_SEED_NONE || gv_sweep(tracker, error);
}

bool gv_tracker_finish(gv_tracker *tracker, GError **error) {
    const int *tally = tracker->tally;
    /* Unless the last frame needed more rounds, a GPU reports at once; that is cheaper than waiting twice. */
    bool early = on_gpu(tracker) && !tracker->reported_late;
    if ((tracker->track.seeding == GV_SEED_PREDICTED && !spread(tracker, error)) ||
        !gv_tracker_judge(tracker, early, error))
        return false;
    if (tracker->scene->partial && tally[GV_TALLY_OK] < tally[GV_TALLY_USABLE]) {
        gv_scene_complete(tracker->scene);
        if (!gv_tracker_start(tracker, error) || !gv_tracker_judge(tracker, early, error))
            return false;
    }
    int judged_round = tracker->track.round;
    /* A few points at the rim come and go on most frames of a real test, and the next frame seeds them
     * anyway. */
    bool changed = tally[GV_TALLY_LOST] + tally[GV_TALLY_GAINED] > tally[GV_TALLY_OK] / CHANGED_ONE_IN &&
                   tally[GV_TALLY_OK] < tally[GV_TALLY_USABLE];
    changed |= tally[GV_TALLY_PENDING] > tally[GV_TALLY_OK] / CHANGED_ONE_IN;
    if ((changed && !gv_tracker_grow(tracker, error)) || !gv_tracker_recover(tracker, error))
        return false;
    tracker->reported_late = tracker->track.round != judged_round;
    if (early && !tracker->reported_late)
        return true;
    report(tracker);
    return gv_queue_wait(tracker->scene->queue, error);
}

bool gv_tracker_wants_update(const gv_tracker *tracker) {
    enum { DECAYED_ONE_IN = 200 };
    int ok = tracker->tally[GV_TALLY_OK], decayed = tracker->tally[GV_TALLY_DECAYED];
    /* Patches that are lost at an update lose their anchors, so a bad frame is passed over. */
    if (tracker->track.policy == GV_REFERENCE_FIRST || ok == 0 || 2 * ok <= tracker->memory.last_ok)
        return false;
    return tracker->track.policy == GV_REFERENCE_PREVIOUS || decayed > ok / DECAYED_ONE_IN;
}

void gv_tracker_commit(gv_tracker *tracker, bool updated) {
    const gv_scene *scene = tracker->scene;
    gv_tracker_memory *memory = &tracker->memory;
    memory->last_ok = tracker->tally[GV_TALLY_OK];
    memory->best_ok = gv_max(memory->best_ok, memory->last_ok);
    memory->anchored = updated ? memory->last_ok : tracker->tally[GV_TALLY_ANCHORED];
    scene->kernels->commit(scene->queue, &tracker->track, tracker->track.count);
    if (!updated)
        return;
    scene->kernels->anchor(scene->queue, aim(tracker, true), tracker->track.count);
    gv_tracker_prepare_anchors(tracker);
}
