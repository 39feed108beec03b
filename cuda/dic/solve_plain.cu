/* The solver for the default settings. Four subsets share a warp, and with it the cost of each step's algebra
 * and reductions; few lanes are left over at any subset size. */
#define GV_LANES 8
#include "dic/group.cuh"

#include "compute/dic/kernel/solve.h"

/* A narrow group takes four times as long over a step, and a launch lasts as long as its slowest subset. So
 * one that needs more steps than most is left pending, with its attempt saved for a team to finish. */
static __device__ __forceinline__ void solve_briefly(const gv_track *track, int index) {
    gv_attempt attempt;
    if (gv_attempt_begin(track, index, &attempt, GV_AFFINE_TERMS, true) &&
        !gv_attempt_run(track, index, &attempt, true, GV_AFFINE_TERMS, true) && gv_lane_leads())
        track->attempts[index] = attempt;
}

void gv_cuda_solve_briefly(gv_queue *queue, const gv_track *track, int count) {
    gv_cuda_for_each_group<gv_track, solve_briefly, 5>(queue, track, count);
}
