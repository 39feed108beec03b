/* A recording's stored results in the forms that the engine gives them. Used by one thread at a time. */
#pragma once

#include "pipeline/stage.h"
#include "recording/recording.h"

/* A new patch of the settings that the results were made with. The scale, the cross-section and the notes for
 * the report are the last that were set, since they are often measured late. `first` gets the first row of
 * the settings table, with `has_images` added. */
cJSON *gv_results_settings(const gv_recording *recording, const char *path, cJSON **first, GError **error);

/* Whether a setting that a recording carries bears on no stored result. */
bool gv_results_may_come_late(const char *key);

/* Refuses settings that only a new analysis could honour. */
bool gv_results_check_settings(const gv_settings *settings, const cJSON *recorded, const cJSON *first,
                               GError **error);

/* Sets *row to the table's last that is not after this frame, or to -1. The table may be absent. */
bool gv_results_latest(const gv_recording *recording, gv_table_id table, gv_row_key key, int64_t *row,
                       GError **error);

/* A table's arrays, less the columns that tell of the frame: with a row's data, or with none for row -1. The
 * data holds until the table is next read. */
bool gv_results_arrays(const gv_recording *recording, gv_table_id table, int64_t row, gv_array_list *arrays,
                       GError **error);

/* The same for a field. */
bool gv_results_field(const gv_recording *recording, int64_t row, gv_field *field, GError **error);

/* Any of these tables as the result that it was. A field's result points to `field`. A negative row gives the
 * description. */
bool gv_results_read(const gv_recording *recording, gv_table_id table, int64_t row, gv_result *result,
                     gv_field *field, GError **error);
