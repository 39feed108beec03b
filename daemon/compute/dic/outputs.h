/* The arrays that a tracker reports into, in memory that the host can read. They belong to the scene's arena.
 */
#pragma once

#include "compute/dic/tracker.h"

/* For a grid: allocates what the parameters ask for, and lists it. */
void gv_outputs_for_field(gv_tracker *tracker, const gv_field_params *params, gv_array_list *list);

/* For scattered patches: every warp parameter, the rotation and the pixels used. */
void gv_outputs_for_scattered(gv_tracker *tracker);

/* From such a report, the warp from the reference to the frame; NaN if the patch is not ok. */
gv_warp gv_outputs_warp(const gv_tracker *tracker, int index);
