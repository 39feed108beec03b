/* The neighbour search as one call. */
#include "library/private.h"

#include "library/backends.h"
#include "schema/nearest.h"

static bool read_vectors(const gpuvision_array *given, const char *name, const gv_settings *settings,
                         gv_vectors *vectors, GError **error) {
    gv_array array;
    if (!gv_library_array(given, name, &array, error) ||
        !gv_vectors_of(&array, name, settings, vectors, error))
        return false;
    bool packed = given->pitch == 0 || given->pitch == array.shape[1] * gv_dtype_size(array.dtype);
    return (packed && !given->on_gpu) ||
           gv_fail(error, GV_ERROR_INVALID, "%s: it must be in host memory, with no gap between its rows",
                   name);
}

static bool read_params(const char *metric, int k, const gv_settings *settings, gv_nearest_params *params,
                        GError **error) {
    *params = (gv_nearest_params){.k = k, .matrix = gv_settings_bool(settings, "nearest.matrix")};
    if (!gv_metric_parse(metric ? metric : "", "metric", &params->metric, error))
        return false;
    return (k >= 1 && k <= GV_NEAREST_MAX_K) ||
           gv_fail(error, GV_ERROR_INVALID, "k: must be from 1 to %d, not %d", GV_NEAREST_MAX_K, k);
}

gpuvision_result *gpuvision_nearest(const gpuvision_array *query, const gpuvision_array *train,
                                    const char *metric, int k, const char *settings, gpuvision_error *error) {
    static const gv_attributes none;
    g_autoptr(GError) problem = nullptr;
    g_autoptr(gv_settings) chosen = gv_library_settings(settings, &problem);
    gv_nearest_params params;
    gv_vectors queries, candidates;
    bool valid = chosen && read_params(metric, k, chosen, &params, &problem) &&
                 read_vectors(query, "query", chosen, &queries, &problem) &&
                 read_vectors(train, "train", chosen, &candidates, &problem);
    gv_backend *backend = valid ? gv_backend_open(chosen, nullptr, &problem) : nullptr;
    gv_nearest *search =
        backend ? gv_nearest_new(backend, &params, &queries, &candidates, &problem) : nullptr;
    gpuvision_result *result = nullptr;
    if (search && gv_nearest_run(search, &problem))
        result = gv_library_result(&(gv_topic_content){"nearest", &none, .arrays = gv_nearest_result(search)},
                                   1, nullptr, &problem);
    gv_nearest_free(search);
    gv_backend_free(backend);
    if (!result)
        gv_library_fail(error, problem);
    return result;
}
