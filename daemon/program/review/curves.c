/* A review's curves for the page's charts. Each point names its frame, so that a click can go there. */
#include "program/review/review.h"

enum { STRETCHES = 1000 };

static void keep_extremes(const float *values, size_t first, size_t last, bool *kept) {
    size_t lowest = SIZE_MAX, highest = SIZE_MAX, missing = SIZE_MAX;
    for (size_t row = first; row < last; row++) {
        if (isnan(values[row])) {
            missing = MIN(missing, row);
            continue;
        }
        lowest = lowest == SIZE_MAX || values[row] < values[lowest] ? row : lowest;
        highest = highest == SIZE_MAX || values[row] > values[highest] ? row : highest;
    }
    const size_t rows[] = {lowest, highest, missing};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i] != SIZE_MAX)
            kept[rows[i]] = true;
}

/* Of each stretch of a long test, the rows where any curve is lowest, highest or broken: no peak is lost. */
static bool *choose_rows(const gv_curves *curves) {
    bool *kept = g_new0(bool, curves->rows + 1);
    size_t stretch = curves->rows / STRETCHES + 1;
    for (size_t first = 0; first < curves->rows; first += stretch) {
        size_t last = MIN(first + stretch, curves->rows);
        keep_extremes(curves->stress, first, last, kept);
        for (int i = 0; i < (int)curves->gauges->len; i++)
            keep_extremes(gv_curve_at(curves->gauges, i)->values, first, last, kept);
        for (int i = 0; i < (int)curves->channels->len; i++)
            keep_extremes(gv_curve_at(curves->channels, i)->values, first, last, kept);
    }
    return kept;
}

static cJSON *kept_values(const float *values, size_t rows, const bool *kept) {
    cJSON *list = cJSON_CreateArray();
    for (size_t row = 0; row < rows; row++)
        if (kept[row])
            cJSON_AddItemToArray(list, cJSON_CreateNumber(values[row]));
    return list;
}

static void add_curves(cJSON *list, const GArray *curves, size_t rows, const bool *kept) {
    for (int i = 0; i < (int)curves->len; i++) {
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddStringToObject(entry, "name", gv_curve_at(curves, i)->name);
        cJSON_AddStringToObject(entry, "unit", gv_curve_at(curves, i)->unit);
        cJSON_AddItemToObject(entry, "values", kept_values(gv_curve_at(curves, i)->values, rows, kept));
        cJSON_AddItemToArray(list, entry);
    }
}

static bool add_moment(const gv_review *self, gv_row_key key, double time, cJSON *frames, cJSON *times,
                       GError **error) {
    int64_t frame = 0;
    if (!gv_review_frame_of(self, key, &frame, error))
        return false;
    cJSON_AddItemToArray(frames, cJSON_CreateNumber((double)frame));
    cJSON_AddItemToArray(times, cJSON_CreateNumber(time));
    return true;
}

bool gv_review_curves(const gv_review *self, cJSON *reply, GError **error) {
    cJSON *frames = cJSON_AddArrayToObject(reply, "frames"), *times = cJSON_AddArrayToObject(reply, "times");
    cJSON *gauges = cJSON_AddArrayToObject(reply, "gauges");
    cJSON *channels = cJSON_AddArrayToObject(reply, "channels");
    if (!self->results)
        return true;
    const gv_evaluation *test = self->results->test;
    const gv_curves *curves = test->curves;
    g_autofree bool *kept = choose_rows(curves);
    cJSON_AddBoolToObject(reply, "timed", gv_timing_known(&test->timing));
    cJSON_AddItemToObject(reply, "stress", kept_values(curves->stress, curves->rows, kept));
    add_curves(gauges, curves->gauges, curves->rows, kept);
    add_curves(channels, curves->channels, curves->rows, kept);
    for (size_t row = 0; row < curves->rows; row++) {
        gv_row_key key;
        if (kept[row] && (!gv_table_key(gv_recording_table(test->stored.recording, curves->lead),
                                        (int64_t)row, &key, error) ||
                          !add_moment(self, key, curves->time[row], frames, times, error)))
            return false;
    }
    return true;
}

bool gv_review_probes(const gv_review *self, const char *quantity, cJSON *reply, GError **error) {
    cJSON *frames = cJSON_AddArrayToObject(reply, "frames"), *times = cJSON_AddArrayToObject(reply, "times");
    cJSON *means = cJSON_AddArrayToObject(reply, "means");
    const gv_probe_history *history = self->results ? self->results->probes : nullptr;
    int index = history && history->done > 0
                    ? gv_choice_index((const char *const *)history->quantity_names, quantity)
                    : -1;
    if (index < 0)
        return true;
    for (size_t probe = 0; probe < history->probes; probe++)
        cJSON_AddItemToArray(means,
                             cJSON_CreateFloatArray(gv_probe_history_of(history, probe, index, GV_PROBE_MEAN),
                                                    (int)history->done));
    for (size_t row = 0; row < history->done; row++)
        if (!add_moment(self, history->keys[row], history->time[row], frames, times, error))
            return false;
    return true;
}
