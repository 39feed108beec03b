/* Keypoints paired with the reference's, and the transform that they agree on. */
#include "compute/match/matcher.h"
#include "pipeline/stage.h"

#include <math.h>

typedef struct {
    gv_matcher *matcher;
    int most_pairs;
} match;

static void *create(const gv_stage_spec *spec, GError **error) {
    gv_match_params params = {.keypoints = gv_settings_int(spec->settings, "match.keypoints"),
                              .ratio = gv_settings_number(spec->settings, "match.ratio"),
                              .tolerance = gv_settings_number(spec->settings, "match.tolerance"),
                              .model = (gv_transform_model)gv_settings_choice(spec->settings, "match.model")};
    match made = {gv_matcher_new(spec->backend, &params, &spec->shape, error), params.keypoints};
    return made.matcher ? g_memdup2(&made, sizeof made) : nullptr;
}

static void destroy(void *self) {
    gv_matcher_free(((match *)self)->matcher);
    g_free(self);
}

static void add_matches(gv_result *result, const gv_matches *matches) {
    gv_matches_list(matches, &result->arrays);
    gv_attributes_add_bool(&result->attributes, "found", matches->found);
    gv_attributes_add_int(&result->attributes, "pairs", matches->count);
    gv_attributes_add_int(&result->attributes, "inliers", matches->inliers);
    gv_attributes_add_int(&result->attributes, "keypoints", matches->keypoints);
    gv_attributes_add_int(&result->attributes, "reference_keypoints", matches->reference_keypoints);
    gv_attributes_add_number(&result->attributes, "residual", matches->found ? matches->residual : NAN);
}

static void describe(const void *self, gv_result *result) {
    add_matches(result, &(gv_matches){.count = ((const match *)self)->most_pairs, .found = true});
}

static bool set_reference(void *self, const gv_views *views, GError **error) {
    return gv_matcher_set_reference(((match *)self)->matcher, views->frames[0], error);
}

static bool run(void *data, const gv_stage_input *input, gv_result *result, GError **error) {
    match *self = data;
    if (!gv_matcher_match(self->matcher, input->views.frames[0], error))
        return false;
    add_matches(result, gv_matcher_result(self->matcher));
    return true;
}

const gv_stage_ops gv_match_stage = {.turn = GV_TURN_BACKGROUND,
                                     .create = create,
                                     .free = destroy,
                                     .describe = describe,
                                     .set_reference = set_reference,
                                     .run = run};
