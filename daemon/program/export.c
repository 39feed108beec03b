/* `gpuvisiond export`: a recording's stored results in other formats, with no new analysis. */
#include "sink/export/export.h"
#include "base/log.h"
#include "pipeline/pipeline.h"
#include "program/output.h"
#include "program/player.h"
#include "program/stored.h"
#include "report/results.h"
#include "sink/export/tables.h"

static const char summary[] =
    "Writes the results that a recording holds as CSV, HDF5, a series for ParaView, "
    "pictures or a movie.\nThe scale and the cross-section can still be given with --set.";

static void free_sink(void *data) {
    gv_sink *sink = data;
    sink->ops->free(sink->self);
}

static bool check_quantity(const gv_stored *stored, GError **error) {
    gv_result described;
    gv_field field;
    if (!gv_recording_table(stored->recording, GV_TABLE_FIELD))
        return true;
    if (!gv_results_read(stored->recording, GV_TABLE_FIELD, -1, &described, &field, error))
        return false;
    g_autoptr(gv_pipeline) pipeline = gv_pipeline_new(
        &(gv_pipeline_spec){
            .settings = stored->settings, .positions = true, .stored[GV_STAGE_FIELD] = &described},
        nullptr, error);
    return pipeline && gv_pictures_check(stored->settings, pipeline->described[GV_STAGE_FIELD], error);
}

static bool export(const gv_stored *stored, char *const *inputs, const char *out, bool force,
                   GError **error) {
    const gv_recording *recording = stored->recording;
    int64_t fields = gv_recording_rows(recording, GV_TABLE_FIELD);
    int64_t readings =
        MAX(gv_recording_rows(recording, GV_TABLE_GAUGES), gv_recording_rows(recording, GV_TABLE_CHANNELS));
    int64_t matches = gv_recording_rows(recording, GV_TABLE_MATCHES);
    if (fields + readings + matches == 0)
        return gv_fail(error, GV_ERROR_UNAVAILABLE,
                       "%s holds no results; `gpuvisiond analyze` makes them from its frames", stored->stem);
    gv_output_plan plan = {out,
                           inputs,
                           stored->settings,
                           .fields = fields > 0,
                           .readings = readings > 0 || stored->feed,
                           .matches = matches > 0};
    if (!gv_output_check(out, force, error) || !check_quantity(stored, error) ||
        !gv_output_prepare(&plan, error))
        return false;
    g_autoptr(GArray) sinks = gv_export_sinks(stored->settings, out);
    g_array_set_clear_func(sinks, free_sink);
    if (gv_export_wants_csv(stored->settings)) {
        gv_sink tables = gv_tables_new(out);
        g_array_append_val(sinks, tables);
    }
    gv_stored_results played = {recording, stored->stem, stored->settings, stored->document,
                                sinks,     stored->feed, stored->originals};
    if ((sinks->len > 0 && !gv_play_results(&played, error)) ||
        (stored->feed && !gv_load_feed_finish(stored->feed, error)) || !gv_stored_film(stored, out, error))
        return false;
    gv_log(LOG_INFO, "done", "exported %" G_GINT64_FORMAT " fields and %" G_GINT64_FORMAT " readings into %s",
           fields, readings, out);
    return true;
}

int gv_export_main(int argc, char **argv, gv_backend_maker *) {
    g_autoptr(GError) error = nullptr;
    g_auto(gv_arguments) arguments = {};
    g_auto(gv_stored) stored = {};
    g_autofree char *out = nullptr;
    g_autofree char *formats = nullptr;
    g_auto(GStrv) images = nullptr;
    gboolean force = false;
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, (void *)&out, "The folder for the results", "DIR"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, (void *)&formats,
         "Any of csv (the default), series, hdf5, vtk, png and mp4", "A,B"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace an earlier run in that folder", nullptr},
        {"images", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&images, GV_IMAGES_HELP, "PATH"},
        {0},
    };
    if (!gv_arguments_parse(&arguments, argc, argv, "export RECORDING --out DIR", summary, entries, &error))
        return gv_program_fail(error);
    if (!out || !*out) {
        gv_error_set(&error, GV_ERROR_INVALID, "usage: gpuvisiond export RECORDING --out DIR (see --help)");
        return gv_program_fail(error);
    }
    g_autofree char *assignment = formats ? g_strconcat("export.formats=", formats, nullptr) : nullptr;
    bool ok = gv_stored_open(&stored, &arguments, assignment, &error) &&
              gv_stored_add_images(&stored, images, &error) &&
              export(&stored, arguments.operands, out, force, &error);
    return ok ? GV_EXIT_DONE : gv_program_fail(error);
}
