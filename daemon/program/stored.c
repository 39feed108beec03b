#include "program/stored.h"

#include "sink/export/results.h"
#include "sink/load/scale.h"

#include <string.h>

bool gv_stored_open(gv_stored *stored, const gv_arguments *arguments, const char *under, GError **error) {
    const char *path = arguments->operands[0];
    if (!path || arguments->operands[1])
        return gv_fail(error, GV_ERROR_INVALID, "name one recording (see --help)");
    stored->recording = gv_recording_open(path, error);
    g_autoptr(cJSON) recorded =
        stored->recording ? gv_results_settings(stored->recording, path, &stored->document, error) : nullptr;
    g_autoptr(cJSON) patch = cJSON_Duplicate(recorded, true);
    if (!recorded || (under && !gv_settings_parse_assignment(patch, under, error)))
        return false;
    stored->stem = g_filename_display_basename(path);
    char *ending = strrchr(stored->stem, '.');
    if (ending && ending != stored->stem)
        *ending = '\0';
    stored->settings = gv_arguments_settings(arguments, patch, error);
    return stored->settings &&
           gv_results_check_settings(stored->settings, recorded, stored->document, error) &&
           gv_scale_check(stored->settings, error);
}

void gv_stored_clear(gv_stored *stored) {
    gv_recording_free(stored->recording);
    g_clear_pointer(&stored->settings, gv_settings_unref);
    cJSON_Delete(stored->document);
    g_free(stored->stem);
}
