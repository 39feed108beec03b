#include "compute/match/matcher.h"

#include "compute/match/consensus.h"
#include "compute/match/extractor.h"

/* The ratio test needs a runner-up. */
enum { CANDIDATES = 2 };

struct gv_matcher {
    gv_match_params params;
    double area;
    gv_arena *arena;
    gv_queue *queue;
    gv_extractor extractor;
    gv_features reference, frame;
    bool has_reference;
    gv_search_job forwards, backwards; /* from the frame to the reference, and back */

    gv_match_point *from, *to;
    float *rotation, *scale, *distance;
    uint8_t *inlier;
    gv_matches result;
};

static void allocate_searches(gv_matcher *matcher, const gv_backend *backend) {
    int most = matcher->params.keypoints;
    gv_search_job job = {.space = matcher->extractor.space, .k = CANDIDATES};
    job.scratch_bytes =
        gv_queue_kernels(matcher->queue)->nearest->scratch_bytes(backend, most, most, CANDIDATES);
    job.scratch = gv_arena_alloc(matcher->arena, GV_MEMORY_DEVICE, job.scratch_bytes);
    for (; job.k >= 1; job.k--) {
        job.index = gv_arena_array(matcher->arena, GV_MEMORY_SHARED, int64_t, most *job.k);
        job.distance = gv_arena_array(matcher->arena, GV_MEMORY_SHARED, gv_distance, most * job.k);
        *(job.k == CANDIDATES ? &matcher->forwards : &matcher->backwards) = job;
    }
}

static void allocate_pairs(gv_matcher *matcher) {
    gv_arena *arena = matcher->arena;
    gv_matches *result = &matcher->result;
    int most = matcher->params.keypoints;
    result->from = matcher->from = gv_arena_array(arena, GV_MEMORY_HOST, gv_match_point, most);
    result->to = matcher->to = gv_arena_array(arena, GV_MEMORY_HOST, gv_match_point, most);
    result->rotation = matcher->rotation = gv_arena_array(arena, GV_MEMORY_HOST, float, most);
    result->scale = matcher->scale = gv_arena_array(arena, GV_MEMORY_HOST, float, most);
    result->distance = matcher->distance = gv_arena_array(arena, GV_MEMORY_HOST, float, most);
    result->inlier = matcher->inlier = gv_arena_array(arena, GV_MEMORY_HOST, uint8_t, most);
}

gv_matcher *gv_matcher_new(gv_backend *backend, const gv_match_params *params, const gv_frame_shape *shape,
                           GError **error) {
    if (params->keypoints < GV_MATCH_MIN_KEYPOINTS || params->keypoints > GV_MATCH_MAX_KEYPOINTS) {
        gv_error_set(error, GV_ERROR_INVALID, "match.keypoints: must be from %d to %d, not %d",
                     GV_MATCH_MIN_KEYPOINTS, GV_MATCH_MAX_KEYPOINTS, params->keypoints);
        return nullptr;
    }
    gv_matcher *matcher = g_new0(gv_matcher, 1);
    matcher->params = *params;
    matcher->area = (double)shape->width * shape->height;
    matcher->arena = gv_arena_new(backend, GV_PURPOSE_MATCH);
    matcher->queue = gv_queue_new(backend, false, error);
    if (matcher->queue) {
        gv_extractor_init(&matcher->extractor, matcher->queue, matcher->arena, shape, params->keypoints);
        matcher->reference = gv_features_new(&matcher->extractor, matcher->arena);
        matcher->frame = gv_features_new(&matcher->extractor, matcher->arena);
        allocate_searches(matcher, backend);
        allocate_pairs(matcher);
        if (gv_arena_check(matcher->arena, error) && gv_queue_wait(matcher->queue, error))
            return matcher;
    }
    gv_matcher_free(matcher);
    return nullptr;
}

void gv_matcher_free(gv_matcher *matcher) {
    if (!matcher)
        return;
    gv_queue_free(matcher->queue);
    gv_arena_free(matcher->arena);
    g_free(matcher);
}

bool gv_matcher_set_reference(gv_matcher *matcher, const gv_frame *frame, GError **error) {
    gv_range_push(matcher->queue, "match reference");
    matcher->has_reference =
        gv_extractor_run(&matcher->extractor, matcher->queue, frame, &matcher->reference, error) &&
        gv_queue_wait(matcher->queue, error);
    gv_range_pop(matcher->queue);
    return matcher->has_reference;
}

static bool can_pair(const gv_matcher *matcher) {
    return matcher->reference.descriptors.count >= CANDIDATES && matcher->frame.descriptors.count > 0;
}

static bool search_both_ways(gv_matcher *matcher, GError **error) {
    const struct gv_nearest_kernels *kernels = gv_queue_kernels(matcher->queue)->nearest;
    matcher->forwards.query = matcher->backwards.train = matcher->frame.descriptors;
    matcher->forwards.train = matcher->backwards.query = matcher->reference.descriptors;
    if (can_pair(matcher)) {
        kernels->search(matcher->queue, &matcher->forwards);
        kernels->search(matcher->queue, &matcher->backwards);
    }
    return gv_queue_wait(matcher->queue, error);
}

static void add_pair(gv_matcher *matcher, int64_t from, int to, double squared_distance) {
    const gv_keypoint *before = &matcher->reference.keypoints[from], *after = &matcher->frame.keypoints[to];
    float turn = matcher->frame.headings[to] - matcher->reference.headings[from];
    int pair = matcher->result.count++;
    matcher->from[pair] = gv_keypoint_place(&matcher->extractor, before);
    matcher->to[pair] = gv_keypoint_place(&matcher->extractor, after);
    matcher->rotation[pair] = fabsf(turn) > (float)G_PI ? turn - copysignf(2 * (float)G_PI, turn) : turn;
    matcher->scale[pair] =
        after->sigma * (float)(1 << after->octave) / (before->sigma * (float)(1 << before->octave));
    matcher->distance[pair] = sqrtf((float)squared_distance) / GV_DESCRIPTOR_LENGTH;
}

static void pair_up(gv_matcher *matcher) {
    double squared_ratio = matcher->params.ratio * matcher->params.ratio;
    matcher->result.count = 0;
    for (int to = 0; can_pair(matcher) && to < matcher->frame.descriptors.count; to++) {
        int64_t from = matcher->forwards.index[CANDIDATES * to];
        const gv_distance *distances = &matcher->forwards.distance[CANDIDATES * to];
        double nearest = (double)distances[0].whole, runner_up = (double)distances[1].whole;
        if (nearest < squared_ratio * runner_up && matcher->backwards.index[from] == to)
            add_pair(matcher, from, to, nearest);
    }
}

void gv_matches_list(const gv_matches *result, gv_array_list *list) {
    size_t count = result->count;
    gv_array_list_add(list, (gv_array){"from", "px", GV_F32, 2, {count, 2}, result->from});
    gv_array_list_add(list, (gv_array){"to", "px", GV_F32, 2, {count, 2}, result->to});
    gv_array_list_add(list, (gv_array){"distance", "", GV_F32, 1, {count}, result->distance});
    gv_array_list_add(list, (gv_array){"inlier", "", GV_U8, 1, {count}, result->inlier});
    gv_array_list_add(list, (gv_array){"rotation", "rad", GV_F32, 1, {count}, result->rotation});
    gv_array_list_add(list, (gv_array){"scale", "", GV_F32, 1, {count}, result->scale});
    if (result->found)
        gv_array_list_add(list, (gv_array){"transform", "", GV_F64, 2, {2, 3}, result->transform});
}

bool gv_matcher_match(gv_matcher *matcher, const gv_frame *frame, GError **error) {
    if (!matcher->has_reference)
        return gv_fail(error, GV_ERROR_STATE, "there is no reference to match against");
    gv_range_push(matcher->queue, "match");
    bool searched = gv_extractor_run(&matcher->extractor, matcher->queue, frame, &matcher->frame, error) &&
                    search_both_ways(matcher, error);
    if (searched) {
        matcher->result.reference_keypoints = matcher->reference.descriptors.count;
        matcher->result.keypoints = matcher->frame.descriptors.count;
        pair_up(matcher);
        gv_consensus_find(&matcher->result, matcher->inlier, &matcher->params, matcher->area);
    }
    gv_range_pop(matcher->queue);
    return searched;
}

const gv_matches *gv_matcher_result(const gv_matcher *matcher) {
    return &matcher->result;
}
