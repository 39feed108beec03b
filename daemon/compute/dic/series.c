#include "compute/dic/series.h"

/* What `auto` smoothing tries, in turn, on a reference whose gradients are mostly noise. */
static const float heavier_smoothings[] = {1.2F, 2.0F};

enum { CRISP_ONE_IN = 4 }; /* of the textured patches must be crisp for the smoothing to be enough */

gv_tracker *gv_series_add(gv_series *series, const gv_patch_set *set, GError **error) {
    gv_tracker *tracker = &series->trackers[series->tracker_count++];
    gv_tracker_init(tracker, &series->scene, set);
    return gv_queue_wait(series->scene.queue, error) && gv_arena_check(series->scene.arena, error) ? tracker
                                                                                                   : nullptr;
}

static bool survey_with(gv_series *series, float smoothing, GError **error) {
    gv_scene_smooth(&series->scene, smoothing);
    gv_scene_keep_original(&series->scene);
    return gv_tracker_survey(&series->trackers[0], error);
}

static bool choose_smoothing(gv_series *series, GError **error) {
    const int *survey = series->trackers[0].survey;
    float best = gv_scene_first_smoothing(&series->scene.params), last = best;
    int most = 0;
    for (size_t i = 0;; last = heavier_smoothings[i++]) {
        if (!survey_with(series, last, error))
            return false;
        if (survey[GV_SURVEY_TEXTURED] + survey[GV_SURVEY_CRISP] > most)
            best = last, most = survey[GV_SURVEY_TEXTURED] + survey[GV_SURVEY_CRISP];
        if (series->scene.params.smoothing >= 0 || i == G_N_ELEMENTS(heavier_smoothings) ||
            CRISP_ONE_IN * survey[GV_SURVEY_CRISP] > survey[GV_SURVEY_TEXTURED])
            return last == best || survey_with(series, best, error);
    }
}

bool gv_series_set_reference(gv_series *series, const gv_frame *frame, GError **error) {
    if (!gv_scene_find_defects(&series->scene, frame, error) ||
        !gv_scene_show(&series->scene, frame, nullptr, 0, error))
        return false;
    series->begun = false;
    bool done = choose_smoothing(series, error);
    for (int i = 0; done && i < series->tracker_count; i++)
        done = (i == 0 || gv_tracker_survey(&series->trackers[i], error)) &&
               gv_tracker_settle(&series->trackers[i], error);
    series->has_reference = done;
    return done;
}

bool gv_series_begin(gv_series *series, const gv_frame *frame, const gv_rectangle *windows, int window_count,
                     GError **error) {
    if (!series->has_reference)
        return gv_fail(error, GV_ERROR_STATE, "there is no reference to correlate with");
    if (!gv_scene_show(&series->scene, frame, windows, window_count, error))
        return false;
    for (int i = 0; i < window_count; i++)
        series->trackers[0].track.windows[i] = windows[i];
    series->begun = gv_tracker_start(&series->trackers[0], error);
    return series->begun;
}

bool gv_series_solve(gv_series *series, const gv_frame *frame, GError **error) {
    if (!(series->begun && series->scene.frame == frame) &&
        !gv_series_begin(series, frame, nullptr, 0, error))
        return false;
    series->begun = series->updated = false;
    for (int i = 0; i < series->tracker_count; i++) {
        if ((i > 0 && !gv_tracker_start(&series->trackers[i], error)) ||
            !gv_tracker_finish(&series->trackers[i], error))
            return false;
        series->updated |= gv_tracker_wants_update(&series->trackers[i]);
    }
    bool reads_frame = series->updated && series->scene.partial;
    if (series->updated)
        gv_scene_keep_working(&series->scene);
    /* The results are out, so the caller need not wait for this. */
    for (int i = 0; i < series->tracker_count; i++)
        gv_tracker_commit(&series->trackers[i], series->updated);
    return !reads_frame || gv_queue_wait(series->scene.queue, error);
}

bool gv_series_decayed(const gv_series *series) {
    return series->updated && series->scene.params.reference == GV_REFERENCE_AUTO;
}
