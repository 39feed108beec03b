/* The first half of the search on the GPU: for each query and each panel of train vectors, the least of the
 * sketches' bounds. */
#pragma once

#include "compute/nearest/sketch.h"

/* A warp works out the bounds of this many queries by this many train vectors. */
constexpr int GV_BOUNDS_TILE = 64;

/* Some consecutive queries of a job, starting at a whole tile. Its arrays have room for whole pairs of tiles.
 */
struct gv_bounds_batch {
    int first, count;
    int pitch;     /* floats from one query's bounds to the next's */
    float *bounds; /* null where the space has no sketches */
    /* If not null, a second pass is given a limit for each query and marks, in place of each panel's least
     * bound, its vectors whose bounds are within that. */
    float *limits;
    uint16_t *marks;
};

/* Whether its bounds come from the tensor cores. */
GV_INLINE bool gv_sketch_is_product(gv_sketch_kind kind) {
    return kind == GV_SKETCH_BITS || kind == GV_SKETCH_BALL_PAIRS;
}

void gv_cuda_sketch(gv_queue *queue, const gv_space *space, const gv_vector_set *set);
void gv_cuda_bound(gv_queue *queue, const gv_search_job *job, const gv_bounds_batch &batch);
