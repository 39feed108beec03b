/* Kernels for work that few patches need. A launch lasts as long as its slowest patch, so they are listed
 * first, by kind. Resident blocks take the large ones as a team, and then their warps take the rest, the slow
 * first. */
#pragma once

#include "compute/dic/kernel/kernels.h"
#include "dic/group.cuh"

template <gv_work (*work_of)(const gv_track *, int)>
static __global__ void __launch_bounds__(gv_group_block)
    gv_list_kernel(const __grid_constant__ gv_track track, int count) {
    int index = blockIdx.x * gv_group_block + threadIdx.x;
    gv_work work = index < count ? work_of(&track, index) : GV_NO_WORK;
    if (work != GV_NO_WORK)
        track.listed[work * count + atomicAdd(&track.worklist->listed[work], 1)] = index;
}

static __device__ __forceinline__ const gv_track *gv_track_of(const gv_track *track) {
    return track;
}
static __device__ __forceinline__ const gv_track *gv_track_of(const gv_passes *passes) {
    return &passes->original;
}

/* The patch that this team or warp does next; negative if there is none. */
static __device__ __forceinline__ int gv_take_work(const gv_track *track, int work, int count) {
    __shared__ int taken[gv_largest_team];
    int *own = taken + (gv_team_size() > 1 ? 0 : threadIdx.y);
    gv_worklist *list = track->worklist;
    if (gv_lane_leads())
        *own = list->listed[work] > 0 ? atomicAdd(&list->taken[work], 1) : 0;
    gv_lanes_meet();
    return *own < list->listed[work] ? track->listed[work * count + *own] : -1;
}

/* The last block to end empties the lists. */
template <typename Args, void (*item)(const Args *, int), int resident_blocks>
static __global__ void __launch_bounds__(32 * gv_largest_team, resident_blocks)
    gv_listed_kernel(const __grid_constant__ Args args, int count) {
    const gv_track *track = gv_track_of(&args);
#pragma unroll 1
    for (int work = GV_TEAM_WORK; work < GV_NO_WORK; work++) {
        if (work <= GV_SLOW_WORK)
            gv_form_teams(work == GV_TEAM_WORK);
        for (int index; (index = gv_take_work(track, work, count)) >= 0;)
            item(&args, index);
    }
    gv_form_teams(true);
    if (gv_lane_leads() && atomicAdd(&track->worklist->ended, 1) == int(gridDim.x) - 1)
        *track->worklist = {};
}

template <typename Args, gv_work (*work_of)(const gv_track *, int), void (*item)(const Args *, int),
          int resident_blocks>
static void gv_cuda_for_each_listed(gv_queue *queue, const gv_track *track, const Args *args, int count) {
    int blocks = gv_min(resident_blocks * gv_cuda_multiprocessors(gv_queue_backend(queue)), count);
    gv_cuda_launch(queue, gv_list_kernel<work_of>, gv_div_up(count, gv_group_block), gv_group_block, 0,
                   *track, count);
    gv_cuda_launch(queue, gv_listed_kernel<Args, item, resident_blocks>, blocks, dim3(32, gv_largest_team), 0,
                   *args, count);
}
