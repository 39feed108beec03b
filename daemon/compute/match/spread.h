/* Chooses keypoints all over a frame: the strongest of each cell of a grid, then the second strongest, and so
 * on. The choice and its order do not depend on the order of the candidates. The arena owns the memory. */
#pragma once

#include "compute/match/features.h"

typedef struct {
    int wanted, columns, rows;
    int *cell_starts;    /* one more than the cells */
    int *ranks;          /* how many cells have a keypoint of each rank */
    gv_keypoint *sorted; /* by cell, and the strongest first in each */
} gv_spread;

/* For a first octave of this size. */
gv_spread gv_spread_new(gv_arena *arena, gv_plane_size size, int wanted, int most_candidates);

/* Returns how many it chose. */
int gv_spread_choose(const gv_spread *spread, const gv_keypoint *candidates, int count, gv_keypoint *chosen);
