#include "schema/nearest.h"

GV_ENUM_CHOICES(metrics, gv_metric, GV_METRIC_SAD, "sad", GV_METRIC_SSD, "ssd", GV_METRIC_HAMMING, "hamming");

bool gv_metric_parse(const char *word, const char *name, gv_metric *metric, GError **error) {
    int index = gv_choice_index(metrics, word);
    if (index < 0)
        return gv_fail(error, GV_ERROR_INVALID, "%s: must be sad, ssd or hamming, not \"%s\"", name, word);
    *metric = (gv_metric)index;
    return true;
}

bool gv_vectors_of(const gv_array *array, const char *name, const gv_settings *settings, gv_vectors *vectors,
                   GError **error) {
    if (array->rank != 2)
        return gv_fail(error, GV_ERROR_INVALID,
                       "%s: a set of vectors needs an array of 2 dimensions, not %d%s", name, array->rank,
                       array->rank == 1 ? " (save one vector with the shape [1, length])" : "");
    bool columns = gv_settings_choice(settings, "nearest.vectors") == GV_VECTORS_IN_COLUMNS;
    *vectors =
        (gv_vectors){array->data, array->dtype, array->shape[columns], array->shape[!columns], columns};
    return true;
}
