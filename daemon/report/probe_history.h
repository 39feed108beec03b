/* The probes' readings through a stored test, gathered a field at a time. Of a long test it takes evenly
 * spaced fields, so that its memory is bounded. Used by one thread at a time. */
#pragma once

#include "pipeline/probe_readings.h"
#include "report/fields.h"

enum { GV_MOST_PROBED_FIELDS = 2000 };

typedef struct {
    gv_fields *fields;
    size_t rows, done; /* wanted, and read so far */
    size_t probes, quantities;
    char **quantity_names, **units; /* NULL before the first field */
    gv_row_key *keys;
    double *time; /* seconds or, for frames without times, their numbers */
    float *values;
} gv_probe_history;

gv_probe_history *gv_probe_history_new(gv_fields *fields, const gv_settings *settings);
void gv_probe_history_free(gv_probe_history *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_probe_history, gv_probe_history_free)

/* Reads the next field. Call it while `done` is below `rows`. */
bool gv_probe_history_advance(gv_probe_history *history, GError **error);

/* A value for each row that is done. */
static inline float *gv_probe_history_of(const gv_probe_history *history, size_t probe, size_t quantity,
                                         int statistic) {
    return history->values +
           ((probe * history->quantities + quantity) * GV_PROBE_STATISTICS + statistic) * history->rows;
}
