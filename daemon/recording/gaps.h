/* Lists of gaps: GArrays of gv_gap, which their owner locks. */
#pragma once

#include "recording/format.h"

#include <glib.h>

/* Appends a gap, or joins it to a recent one of its stream and cause that reaches `previous_seq`: the
 * last row of that stream before this gap. */
void gv_gaps_add(GArray *gaps, const gv_gap *gap, int64_t previous_seq);
