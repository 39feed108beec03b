/* The last few minutes of gauges, channels, probes and events, thinned to what a chart can show, so that a
 * page that was hidden or reloaded misses nothing. It listens on threads of its own. Any thread may read it.
 */
#pragma once

#include "target.h"

#include <stdint.h>

typedef struct gv_journal gv_journal;

/* It lasts, as the target must, until the process exits. */
gv_journal *gv_journal_new(const gv_target *target);

/* {"next": N, "entries": [...], "probes": the newest} with the entries from number `from` on. The caller
 * frees the text. */
GString *gv_journal_read(gv_journal *journal, int64_t from);
