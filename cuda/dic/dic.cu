/* The shared correlation items as CUDA kernels. */
#define GV_LANES 32
#include "dic/group.cuh"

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
constexpr auto lanes<gv_track, gv_solve_affine_item> =
    gv_cuda_for_each_group<gv_track, gv_solve_affine_item, 4>;
template <>
constexpr auto lanes<gv_track, gv_prepare_affine_item> =
    gv_cuda_for_each_group<gv_track, gv_prepare_affine_item, 5>;

constexpr int subsets_per_finisher = 8;

/* Slow subsets come in clusters, so those of one warp lie far apart. */
__device__ __forceinline__ void finish_slow_subsets(const gv_track *track, int first) {
    int stride = gv_div_up(track->count, subsets_per_finisher), own = first + stride * int(gv_lane_number());
    unsigned pending = __ballot_sync(~0U, own < track->count && track->states[own].pending);
    for (; pending != 0; pending &= pending - 1) {
        int index = first + stride * (__ffs(int(pending)) - 1);
        gv_attempt attempt = track->attempts[index];
        gv_attempt_run(track, index, &attempt, false, GV_AFFINE_TERMS, true);
    }
}

/* Narrow groups waste less, but only a whole warp for each subset fills the GPU when there are few. */
void solve_plain(gv_queue *queue, const gv_track *track, int count) {
    if (track->leading || track->waiting < 48 * gv_cuda_multiprocessors(gv_queue_backend(queue))) {
        gv_cuda_for_each_group<gv_track, gv_solve_plain_item, 4>(queue, track, count);
        return;
    }
    gv_cuda_solve_briefly(queue, track, count);
    gv_cuda_for_each_group<gv_track, finish_slow_subsets, 4>(queue, track,
                                                             gv_div_up(count, subsets_per_finisher));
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
