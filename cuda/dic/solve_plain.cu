/* The solver for the default settings. Four subsets share a warp, and with it the cost of each step's algebra
 * and reductions; few lanes are left over at any subset size. */
#define GV_LANES 8
#include "dic/group.cuh"

#include "compute/dic/solve.h"

void gv_cuda_solve_plain(gv_queue *queue, const gv_track *track, int count) {
    gv_cuda_for_each_group<gv_track, gv_solve_plain_item, 5>(queue, track, count);
}
