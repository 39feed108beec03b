/* Kernels for work that few patches need. Those are listed first, the slowest at the front, and resident teams
 * then take one at a time, so that a launch lasts little longer than its slowest patch. */
#pragma once

#include "compute/dic/kernel/kernels.h"
#include "dic/group.cuh"

enum gv_work : uint8_t { GV_NO_WORK, GV_SLOW_WORK, GV_QUICK_WORK };

template <gv_work (*work_of)(const gv_track *, int)>
static __global__ void __launch_bounds__(gv_group_block)
    gv_list_kernel(const __grid_constant__ gv_track track, int count) {
    int index = blockIdx.x * gv_group_block + threadIdx.x;
    gv_work work = index < count ? work_of(&track, index) : GV_NO_WORK;
    gv_worklist *list = track.worklist;
    if (work == GV_SLOW_WORK)
        track.listed[atomicAdd(&list->front, 1)] = index;
    else if (work == GV_QUICK_WORK)
        track.listed[count - 1 - atomicAdd(&list->back, 1)] = index;
}

static __device__ __forceinline__ const gv_track *gv_track_of(const gv_track *track) {
    return track;
}
static __device__ __forceinline__ const gv_track *gv_track_of(const gv_passes *passes) {
    return &passes->original;
}

constexpr int gv_resident_warps = 16;

/* The last team to end empties the list. */
template <typename Args, void (*item)(const Args *, int)>
static __global__ void __launch_bounds__(32 * gv_largest_team, gv_resident_warps / gv_largest_team)
    gv_listed_kernel(const __grid_constant__ Args args, int count) {
    __shared__ int next;
    const gv_track *track = gv_track_of(&args);
    gv_worklist *list = track->worklist;
    int front = list->front, listed = front + list->back;
    for (int place = blockIdx.x; place < listed; place = next) {
        item(&args, track->listed[place < front ? place : count - 1 - (place - front)]);
        if (gv_lane_leads())
            next = int(gridDim.x) + atomicAdd(&list->taken, 1);
        gv_lanes_meet();
    }
    if (gv_lane_leads() && atomicAdd(&list->ended, 1) == int(gridDim.x) - 1)
        *list = {};
}

template <typename Args, gv_work (*work_of)(const gv_track *, int), void (*item)(const Args *, int)>
static void gv_cuda_for_each_listed(gv_queue *queue, const gv_track *track, const Args *args, int count) {
    int team = gv_largest_team;
    if (getenv("TEAM")) team = atoi(getenv("TEAM")); //DEV
    int teams = gv_min(gv_resident_warps / team * gv_cuda_multiprocessors(gv_queue_backend(queue)), count);
    gv_cuda_launch(queue, gv_list_kernel<work_of>, gv_div_up(count, gv_group_block), gv_group_block, 0, *track, count);
    gv_cuda_launch(queue, gv_listed_kernel<Args, item>, teams, dim3(32, team), 0, *args, count);
}
