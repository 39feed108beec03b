/* The first attempt on a whole grid: its leaders, then what they can do for the other points, then those. */
#pragma once

#include "compute/dic/tracker.h"

/* Gives a tracker the memory with which its subsets share their work, if they can. */
void gv_sweep_allocate(gv_tracker *tracker);

/* How many items the solver's kernels have. */
int gv_sweep_items(const gv_track *track);

/* Tries every seed. It only queues work, unless the patches are tiled. */
bool gv_sweep(gv_tracker *tracker, GError **error);

/* After an attempt on the nodes, which lead too: solves the points between them, as part of that round. */
bool gv_sweep_between_nodes(gv_tracker *tracker, GError **error);
