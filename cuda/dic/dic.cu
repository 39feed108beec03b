/* The shared correlation items as CUDA kernels. */
#define GV_LANES 32
#include "dic/worklist.cuh"

#include "compute/dic/kernel/items.h"

void gv_cuda_prefilter(gv_queue *queue, const gv_prefilter_args *args);
void gv_cuda_solve_briefly(gv_queue *queue, const gv_track *track, int count);

#define DECLARATION(name, arguments, grain) void gv_cuda_##name(gv_queue *, const arguments *, int);
GV_DIC_ROBUST_KERNELS(DECLARATION)

namespace {

template <unsigned (*item)(const gv_track *, int)>
__global__ void __launch_bounds__(GV_TALLY_SPAN)
    tally_kernel(const __grid_constant__ gv_track track, int count) {
    int index = blockIdx.x * GV_TALLY_SPAN + threadIdx.x;
    unsigned flags = index < count ? item(&track, index) : 0;
    uint64_t counts = 0;
#pragma unroll
    for (int flag = 0; flag < GV_TALLY_FLAGS; flag++)
        counts |= uint64_t(__syncthreads_count(flags >> flag & 1)) << 8 * flag;
    if (threadIdx.x == 0)
        reinterpret_cast<uint64_t *>(track.tallies)[blockIdx.x] = counts;
}

template <unsigned (*item)(const gv_track *, int)>
void tally(gv_queue *queue, const gv_track *track, int count) {
    gv_cuda_launch(queue, tally_kernel<item>, gv_div_up(count, GV_TALLY_SPAN), GV_TALLY_SPAN, 0, *track,
                   count);
}

template <typename Args, void (*item)(const Args *, int)>
constexpr auto lanes = gv_cuda_for_each_group<Args, item, 3>;
template <>
constexpr auto lanes<gv_track, gv_prepare_affine_item> =
    gv_cuda_for_each_group<gv_track, gv_prepare_affine_item, 5>;

__device__ __forceinline__ gv_work pending_work(const gv_track *track, int item) {
    int index = gv_patch_of_item(track, item);
    const gv_point_state *state = &track->states[index];
    return !state->pending                                    ? GV_NO_WORK
           : track->textures[index].half > track->half_subset ? GV_TEAM_WORK
           : state->age > 0                                   ? GV_SLOW_WORK
                                                              : GV_QUICK_WORK;
}

/* Enough patches to fill the GPU with a warp each. */
bool is_many(gv_queue *queue, int patches) {
    return patches >= 48 * gv_cuda_multiprocessors(gv_queue_backend(queue));
}

template <void (*item)(const gv_passes *, int), int resident_blocks>
void solve_any(gv_queue *queue, const gv_passes *passes, int count) {
    if (is_many(queue, passes->original.waiting) || passes->original.grid.columns == 0)
        gv_cuda_for_each_group<gv_passes, item, resident_blocks>(queue, passes, count);
    else
        gv_cuda_for_each_listed<gv_passes, pending_work, item, 2>(queue, &passes->original, passes, count);
}
template <> constexpr auto lanes<gv_passes, gv_solve_affine_item> = solve_any<gv_solve_affine_item, 4>;
template <> constexpr auto lanes<gv_passes, gv_solve_quadratic_item> = solve_any<gv_solve_quadratic_item, 3>;

/* `briefly` says that narrow groups have begun the patch, and left it for a team. */
template <bool briefly> __device__ __forceinline__ void finish_plain(const gv_track *track, int item) {
    int index = gv_patch_of_item(track, item);
    gv_attempt attempt;
    if (briefly && !track->states[index].anchored)
        attempt = track->attempts[index];
    else if (!gv_attempt_begin(track, index, &attempt, GV_AFFINE_TERMS, true))
        return;
    gv_attempt_run(track, index, &attempt, false, GV_AFFINE_TERMS, true);
}

/* Narrow groups waste less, but few subsets fill the GPU only with a warp each, and the slow ones with a
 * team. */
void solve_plain(gv_queue *queue, const gv_track *track, int count) {
    if (track->leading || track->grid.columns == 0) {
        gv_cuda_for_each_group<gv_track, finish_plain<false>, 4>(queue, track, count);
    } else if (!is_many(queue, track->waiting)) {
        gv_cuda_for_each_listed<gv_track, pending_work, finish_plain<false>, 2>(queue, track, track, count);
    } else {
        gv_cuda_solve_briefly(queue, track, count);
        gv_cuda_for_each_listed<gv_track, pending_work, finish_plain<true>, 2>(queue, track, track, count);
    }
}
template <> constexpr auto lanes<gv_track, gv_solve_plain_item> = solve_plain;

} // namespace

#define POINT_KERNEL(name, arguments) gv_cuda_for_each<arguments, gv_##name##_item>,
#define TALLY_KERNEL(name, arguments) tally<gv_##name##_item>,
#define LANE_KERNEL(name, arguments, grain) lanes<arguments, gv_##name##_item>,

#define ROBUST_KERNEL(name, arguments, grain) gv_cuda_##name,

extern const gv_dic_kernels gv_cuda_dic_kernels = {
    gv_cuda_prefilter, GV_DIC_POINT_KERNELS(POINT_KERNEL) GV_DIC_TALLY_KERNELS(TALLY_KERNEL)
                           GV_DIC_LANE_KERNELS(LANE_KERNEL) GV_DIC_ROBUST_KERNELS(ROBUST_KERNEL)};
