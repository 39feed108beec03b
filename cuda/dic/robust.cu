/* The robust solver's items as CUDA kernels. */
#define GV_LANES 32
#include "dic/worklist.cuh"

#include "compute/dic/kernel/adapt.h"
#include "compute/dic/kernel/rivals.h"

/* For a smaller half side than this the algebra, which every member of a team repeats, outweighs the rows. */
constexpr int largest_lone_half = 31;

static __device__ __forceinline__ gv_work adaptive_work(const gv_track *track, int index) {
    const gv_subset *subset = &track->subsets[index];
    if (!subset->suspect)
        return GV_NO_WORK;
    if (gv_max(track->textures[index].half, subset->adapted ? subset->half : 0) > largest_lone_half)
        return GV_TEAM_WORK;
    return subset->adapted && subset->rest > 0 && !subset->again && !gv_cut_exists(&subset->cut)
               ? GV_QUICK_WORK
               : GV_SLOW_WORK;
}

static __device__ __forceinline__ gv_work searches(const gv_track *track, int index) {
    const gv_subset *subset = &track->subsets[index];
    return subset->put_off > 0 || (subset->suspect && track->grid.columns == 0) ? GV_TEAM_WORK : GV_NO_WORK;
}

/* A search for cracks is some hundred passes in a row, over more code than lone warps can keep in the cache.
 * So warps put it off for teams, which a gauge's few ends get at once. */
void gv_cuda_adapt(gv_queue *queue, const gv_passes *passes, int count) {
    gv_passes first = *passes;
    first.briefly = true;
    if (first.original.grid.columns > 0)
        gv_cuda_for_each_listed<gv_passes, adaptive_work, gv_adapt_item, 1>(queue, &passes->original, &first,
                                                                            count);
    gv_cuda_for_each_listed<gv_passes, searches, gv_adapt_item, 1>(queue, &passes->original, passes, count);
}

void gv_cuda_peaks(gv_queue *queue, const gv_search_args *args, int count) {
    gv_cuda_for_each_group<gv_search_args, gv_peaks_item, 3>(queue, args, count);
}
