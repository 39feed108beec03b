/* The sinks that write what export.formats asks for, beside the fields' CSV tables. They write inside `take`,
 * so they are for runs that may wait, and they report a failure when flushed. They need no engine. */
#pragma once

#include "engine/sink.h"
#include "recording/format.h"
#include "sink/export/output_files.h"

/* A new array of gv_sink, whose sinks the caller frees. The folder must exist. */
GArray *gv_export_sinks(const gv_settings *settings, const char *folder);

/* Whether export.formats asks for CSV tables. */
bool gv_export_wants_csv(const gv_settings *settings);

gv_sink gv_series_new(const char *folder);       /* series/time_series.csv: gauges and channels */
gv_sink gv_archive_new(const char *folder);      /* results.h5, in the format of a recording */
gv_sink gv_paraview_new(const char *folder);     /* fields.pvd and vtk/NAME.vts */
gv_sink gv_pictures_new(const char *folder);     /* overlays/NAME.png */
gv_sink gv_probe_tables_new(const char *folder); /* series/probes.csv and series/profiles.csv */
gv_sink gv_samples_new(const char *folder);      /* samples/NAME.csv */

/* Refuses an export.positions that cannot be used. */
bool gv_samples_check(const gv_settings *settings, GError **error);

/* Refuses an export.quantity that pictures of such a field could not show. */
bool gv_pictures_check(const gv_settings *settings, const gv_result *field, GError **error);

/* Whether the file is an archive, and not a recording that has its name. */
bool gv_archive_is(const char *path);

/* Gives an archive a gap of the recording that it is exported from. Other sinks ignore it. */
void gv_archive_inherit_gap(gv_sink sink, const gv_gap *gap);

/* Whether a frame's field is exported: the reference's own is not. */
static inline bool gv_export_takes_field(const gv_message *message) {
    return message->topic == GV_TOPIC_FIELD && !message->frame->is_reference &&
           message->field->grid.rows * message->field->grid.columns > 0;
}

/* True for no failure; else sets *error to a copy of it. */
static inline bool gv_export_check(const GError *failure, GError **error) {
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}
