/* Wires the laboratory's sinks into an engine. */
#include "program/program.h"
#include "sink/export/export.h"
#include "sink/record/recorder.h"

bool gv_lab_attach(gv_engine *engine, const char *out, GError **error) {
    if (out) {
        /* These come before the channels, so that a frame's gauges reach them before its channels do. */
        g_autoptr(gv_settings) settings = gv_engine_settings(engine);
        g_autoptr(GArray) exports = gv_export_sinks(settings, out);
        for (guint i = 0; i < exports->len; i++) {
            gv_sink sink = g_array_index(exports, gv_sink, i);
            gv_engine_add_sink(engine, sink.ops, sink.self);
        }
    }
    gv_channels *channels = gv_channels_attach(engine, !out, error);
    if (channels && !out)
        gv_recorder_attach(engine, channels);
    return channels != nullptr;
}
