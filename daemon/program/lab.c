/* Wires the laboratory's sinks into an engine. */
#include "base/log.h"
#include "program/program.h"
#include "sink/export/export.h"
#include "sink/record/recorder.h"

bool gv_lab_attach(gv_engine *engine, const char *out, gv_load_feed *feed, GError **error) {
    g_autoptr(gv_settings) settings = gv_engine_settings(engine);
    if (!out && *gv_settings_string(settings, "load.file"))
        gv_log(LOG_WARNING, "settings",
               "load.file is read by analyze, export and report, not by the service");
    if (out) {
        /* These come before the channels, so that a frame's gauges reach them before its channels do. */
        g_autoptr(GArray) exports = gv_export_sinks(settings, out);
        for (guint i = 0; i < exports->len; i++) {
            gv_sink sink = g_array_index(exports, gv_sink, i);
            gv_engine_add_sink(engine, sink.ops, sink.self);
        }
    }
    gv_channels *channels = gv_channels_attach(engine, !out, error);
    if (channels && !out)
        gv_recorder_attach(engine, channels);
    if (channels)
        gv_channels_follow(channels, feed);
    return channels != nullptr;
}

bool gv_arguments_add_load(gv_arguments *arguments, const gv_settings *settings, gv_load_feed **feed,
                           GError **error) {
    if (!gv_load_feed_open(settings, feed, error))
        return false;
    if (!*feed)
        return true;
    guint count = arguments->assignments ? g_strv_length(arguments->assignments) : 0;
    arguments->assignments = g_renew(char *, arguments->assignments, count + 2);
    arguments->assignments[count] = g_strdup(gv_load_feed_assignment(*feed));
    arguments->assignments[count + 1] = nullptr;
    return true;
}
