/* The solver for the default settings, with a group size and a register budget of its own. */
#ifndef GV_LANES
#define GV_LANES 8
#endif
#ifndef BLOCKS
#define BLOCKS 5
#endif
#include "dic/group.cuh"

#include "compute/dic/solve.h"

void gv_cuda_solve_plain(gv_queue *queue, const gv_track *track, int count) {
    gv_cuda_for_each_group<gv_track, gv_solve_plain_item, BLOCKS>(queue, track, count);
}
