/* The robust solver's items as CUDA kernels. */
#define GV_LANES 32
#include "dic/worklist.cuh"

#include "compute/dic/kernel/adapt.h"
#include "compute/dic/kernel/rivals.h"



static __device__ __forceinline__ gv_work adaptive_work(const gv_track *track, int index) {
    const gv_subset *subset = &track->subsets[index];
    return !subset->suspect ? GV_NO_WORK : subset->adapted && subset->rest > 0 && !subset->again ? GV_QUICK_WORK : GV_SLOW_WORK;
}

void gv_cuda_adapt(gv_queue *queue, const gv_passes *passes, int count) {
    gv_cuda_for_each_listed<gv_passes, adaptive_work, gv_adapt_item>(queue, &passes->original, passes, count);
}

void gv_cuda_peaks(gv_queue *queue, const gv_search_args *args, int count) {
    gv_cuda_for_each_group<gv_search_args, gv_peaks_item, gv_resident_warps / 4>(queue, args, count);
}
