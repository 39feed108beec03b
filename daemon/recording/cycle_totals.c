#include "recording/cycle_totals.h"

#include "base/array_values.h"

#include <math.h>

static int64_t count_at(const gv_array *counts, size_t gauge) {
    double count = gauge < gv_array_elements(counts) ? gv_array_value(counts, gauge) : 0;
    return count > 0 ? (int64_t)fmin(count, 1e15) : 0;
}

/* For files that do not mark their counts: any frame that was dropped before analysis may hide a turn. */
static bool lacks_frames(const gv_recording *recording, bool *lacks, GError **error) {
    g_autoptr(GArray) gaps = gv_recording_gaps(recording, error);
    for (guint i = 0; gaps && i < gaps->len; i++)
        *lacks |= g_array_index(gaps, gv_gap, i).cause == GV_GAP_PIPELINE;
    return gaps != nullptr;
}

bool gv_cycle_totals_read(const gv_recording *recording, size_t gauges, gv_cycle_total *totals,
                          GError **error) {
    gv_table_reader *table = gv_recording_table(recording, GV_TABLE_GAUGES);
    bool marked = table && gv_array_list_find(gv_table_columns(table), "cycle_gaps"), lacks = false;
    if (!marked && !lacks_frames(recording, &lacks, error))
        return false;
    for (size_t gauge = 0; gauge < gauges; gauge++)
        totals[gauge] = (gv_cycle_total){.has_gap = lacks};
    g_autofree int64_t *gaps_before = g_new0(int64_t, gauges);
    for (int64_t row = 0; row < gv_table_rows(table); row++) {
        gv_array cycles, gaps = {.rank = 1};
        if (!gv_table_cell(table, row, "cycles", &cycles, error) ||
            (marked && !gv_table_cell(table, row, "cycle_gaps", &gaps, error)))
            return false;
        for (size_t gauge = 0; gauge < gauges; gauge++) {
            gv_cycle_total *total = &totals[gauge];
            total->recorded += row > 0 ? MAX(count_at(&cycles, gauge) - total->last, 0) : 0;
            total->last = count_at(&cycles, gauge);
            total->has_gap |= count_at(&gaps, gauge) > (row > 0 ? gaps_before[gauge] : INT64_MAX);
            gaps_before[gauge] = count_at(&gaps, gauge);
        }
    }
    /* A gap from before the recording still spoils the count since the reference. */
    for (size_t gauge = 0; gauge < gauges; gauge++)
        totals[gauge].has_gap |= gaps_before[gauge] > 0;
    return true;
}
