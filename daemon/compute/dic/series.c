#include "compute/dic/series.h"

gv_tracker *gv_series_add(gv_series *series, const gv_patch_set *set, GError **error) {
    gv_tracker *tracker = &series->trackers[series->tracker_count++];
    gv_tracker_init(tracker, &series->scene, set);
    return gv_queue_wait(series->scene.queue, error) && gv_arena_check(series->scene.arena, error) ? tracker
                                                                                                   : nullptr;
}

bool gv_series_set_reference(gv_series *series, const gv_frame *frame, GError **error) {
    if (!gv_scene_show(&series->scene, frame, nullptr, 0, error))
        return false;
    series->begun = false;
    gv_scene_keep_original(&series->scene);
    for (int i = 0; i < series->tracker_count; i++)
        gv_tracker_reset(&series->trackers[i]);
    series->has_reference = gv_queue_wait(series->scene.queue, error);
    return series->has_reference;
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
