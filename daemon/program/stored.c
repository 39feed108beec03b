#include "program/stored.h"

#include "base/log.h"
#include "pipeline/pipeline.h"
#include "recording/dimensions.h"
#include "report/movie.h"
#include "report/results.h"
#include "sink/export/output_files.h"

#include <string.h>

/* A pattern such as test1*.h5 names every part. */
static bool open_operands(gv_stored *stored, char *const *paths, GError **error) {
    if (!*paths)
        return gv_fail(error, GV_ERROR_INVALID, "name one recording (see --help)");
    stored->recording = gv_recording_open(*paths, error);
    if (!stored->recording)
        return false;
    gv_recording_introduce(stored->recording);
    for (char *const *other = paths + 1; *other; other++)
        if (!gv_recording_holds(stored->recording, *other))
            return gv_fail(error, GV_ERROR_INVALID, "name one recording: %s cannot be read as a part of %s",
                           *other, *paths);
    return true;
}

static bool trace_dimensions(gv_stored *stored, GError **error) {
    if (!gv_dimensions_trace(stored->recording, stored->settings, stored->document, error))
        return false;
    if (gv_dimensions_warning(stored->document))
        gv_log(LOG_WARNING, "settings", "%s", gv_dimensions_warning(stored->document));
    return true;
}

bool gv_stored_open(gv_stored *stored, gv_arguments *arguments, const char *under, GError **error) {
    if (!open_operands(stored, arguments->operands, error))
        return false;
    const char *path = gv_recording_path(stored->recording);
    g_autoptr(cJSON) recorded = gv_results_settings(stored->recording, path, &stored->document, error);
    g_autoptr(cJSON) patch = cJSON_Duplicate(recorded, true);
    if (!recorded || (under && !gv_settings_parse_assignment(patch, under, error)))
        return false;
    stored->stem = g_filename_display_basename(path);
    char *ending = strrchr(stored->stem, '.');
    if (ending && ending != stored->stem)
        *ending = '\0';
    stored->settings = gv_arguments_settings(arguments, patch, error);
    if (!stored->settings ||
        !gv_results_check_settings(stored->settings, recorded, stored->document, error) ||
        !gv_arguments_add_load(arguments, stored->settings, &stored->feed, error))
        return false;
    if (stored->feed) {
        gv_settings_unref(stored->settings);
        stored->settings = gv_arguments_settings(arguments, patch, error);
    }
    if (!stored->settings || !gv_pipeline_check(stored->settings, error) || !trace_dimensions(stored, error))
        return false;
    gv_stored_test test = gv_stored_test_of(stored);
    return gv_stored_test_align(&test, error);
}

bool gv_stored_add_images(gv_stored *stored, char *const *inputs, GError **error) {
    if (!inputs)
        return true;
    stored->originals = gv_originals_open(inputs, stored->settings, error);
    return stored->originals && gv_originals_check(stored->originals, stored->recording, error);
}

static bool film_on(int64_t done, int64_t total) {
    gv_program_progress((double)done, (double)total);
    return !gv_program_next_signal(0);
}

bool gv_stored_film(const gv_stored *stored, const char *folder, GError **error) {
    if (!(gv_settings_choices(stored->settings, "export.formats") & GV_EXPORT_MP4))
        return true;
    gv_program_hold_signals();
    gv_stored_test parts = gv_stored_test_of(stored);
    g_autoptr(gv_evaluation) test = gv_evaluation_new(&parts, error);
    g_autofree char *path = test ? gv_output_claim(folder, GV_OUTPUT_MOVIE, nullptr, error) : nullptr;
    return path && gv_test_movie_write(test, path, film_on, error);
}

void gv_stored_clear(gv_stored *stored) {
    gv_recording_free(stored->recording);
    g_clear_pointer(&stored->originals, gv_originals_free);
    g_clear_pointer(&stored->settings, gv_settings_unref);
    g_clear_pointer(&stored->feed, gv_load_feed_free);
    cJSON_Delete(stored->document);
    g_free(stored->stem);
}
