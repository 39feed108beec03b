/* The first half of the search on the GPU: for each query and each panel of train vectors, the least of the
 * sketches' bounds. */
#pragma once

#include "compute/nearest/sketch.h"

/* A warp works out the bounds of this many queries by this many train vectors. */
constexpr int GV_BOUNDS_TILE = 64;

/* Some consecutive queries of a job, starting at a whole tile. */
struct gv_bounds_batch {
    int first, count;
    int pitch;     /* floats from one query's bounds to the next's */
    float *bounds; /* null where the space has no sketches */
};

void gv_cuda_sketch(gv_queue *queue, const gv_space *space, const gv_vector_set *set);
void gv_cuda_bound(gv_queue *queue, const gv_search_job *job, const gv_bounds_batch &batch);
