/* The cycles of a whole recording, in which new references may have begun the count again. */
#pragma once

#include "recording/recording.h"

typedef struct {
    int64_t recorded; /* counted during the recording */
    int64_t last;     /* the count at its end, since the last reference */
    bool has_gap;     /* readings are missing, so there may have been more */
} gv_cycle_total;

/* Fills one total for each gauge. */
bool gv_cycle_totals_read(const gv_recording *recording, size_t gauges, gv_cycle_total *totals,
                          GError **error);
