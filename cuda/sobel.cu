/* The Sobel stage on the GPU: over a staged frame, or over one that is still crossing the bus. */
#include "launch.cuh"
#include "sobel_strip.cuh"
#include "transfer.cuh"
#include "warp.cuh"

#include <cuda/atomic>

namespace {

constexpr int FILTER_THREADS = 128, STREAM_THREADS = 256, STREAM_IN_FLIGHT = 5;
/* With more, reads queue up ahead of all writes and the two directions take turns. The general filter's
 * blocks spend longer away from the bus. */
constexpr int PLAIN_STREAM_BLOCKS = 32, GENERAL_STREAM_BLOCKS = 64;

using counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

/* What the blocks of a launch share, in the job's scratch. The last to finish zeroes it for the next launch.
 */
struct ledger {
    gv_sobel_totals totals;
    int finished_blocks, started_blocks;

    /* A flag for each block of a stream. */
    __device__ int *has_fetched() {
        return reinterpret_cast<int *>(this + 1);
    }
};

__device__ void finish_block(const gv_sobel_job &job, gv_sobel_totals mine, int flags) {
    __shared__ gv_sobel_totals warps[STREAM_THREADS / 32];
    auto *shared = reinterpret_cast<ledger *>(job.scratch);
    mine = {gv_warp_sum(mine.gradient), gv_warp_sum(mine.saturated)};
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = mine;
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    for (int warp = 1; warp < blockDim.x / 32; warp++)
        mine = {mine.gradient + warps[warp].gradient, mine.saturated + warps[warp].saturated};
    atomicAdd(&shared->totals.gradient, mine.gradient);
    atomicAdd(&shared->totals.saturated, mine.saturated);
    if (counter(shared->finished_blocks).fetch_add(1, cuda::memory_order_acq_rel) != gridDim.x - 1)
        return;
    *job.totals = shared->totals;
    *shared = {};
    for (int flag = 0; flag < flags; flag++)
        shared->has_fetched()[flag] = 0;
}

template <typename Filter>
__global__ void __launch_bounds__(FILTER_THREADS) filter_kernel(const __grid_constant__ gv_sobel_job job) {
    int columns = gv_div_up(job.shape.width, Filter::width);
    int strips = columns * gv_div_up(job.shape.height, GV_STRIP_ROWS);
    gv_sobel_totals totals = {};
    for (int strip = blockIdx.x * blockDim.x + threadIdx.x; strip < strips; strip += gridDim.x * blockDim.x)
        Filter::run(job, strip % columns * Filter::width, strip / columns * GV_STRIP_ROWS, totals);
    finish_block(job, totals, 0);
}

/* Where the units end that a block must have fetched to hold the rows before this one. */
__device__ size_t units_holding(const gv_transfer &in, int row) {
    return gv_round_up(in.stride * row, GV_UNIT * GV_WARP_UNITS) / GV_UNIT;
}

/* Where the units end that the rows before this one fill. */
__device__ size_t units_filled(const gv_transfer &out, int row) {
    return row < out.rows ? out.stride * row / GV_UNIT : gv_transfer_units(out);
}

/* The first unit that the block fetches whose part starts at this row: it needs the row above too. */
__device__ size_t first_unit(const gv_transfer &in, int top) {
    if (top >= in.rows)
        return gv_transfer_units(in);
    return in.stride * max(top - 1, 0) / (GV_UNIT * GV_WARP_UNITS) * GV_WARP_UNITS;
}

/* Each block works down a part of the image, band by band. Its last band needs two rows that the block below
 * fetches first of all; parts are dealt from the bottom up, so that block is sure to be running. */
template <typename Filter>
__global__ void __launch_bounds__(STREAM_THREADS)
    stream_kernel(const __grid_constant__ gv_sobel_job job, const gv_transfer in, const gv_transfer out,
                  int band_rows, int part_rows) {
    __shared__ int part;
    auto *shared = reinterpret_cast<ledger *>(job.scratch);
    if (threadIdx.x == 0)
        part = gridDim.x - 1 - atomicAdd(&shared->started_blocks, 1);
    __syncthreads();
    int columns = gv_div_up(job.shape.width, Filter::width);
    int part_top = part * part_rows, part_bottom = min(part_top + part_rows, job.shape.height);
    size_t fetched = first_unit(in, part_top), end = first_unit(in, part_bottom);
    gv_sobel_totals totals = {};
    for (int top = part_top; top < part_bottom; top += band_rows) {
        int bottom = min(top + band_rows, part_bottom);
        size_t needed = min(units_holding(in, bottom + 1), end);
        gv_transfer_fetch<STREAM_IN_FLIGHT>(in, fetched, needed);
        fetched = needed;
        __syncthreads();
        if (threadIdx.x == 0 && top == part_top)
            counter(shared->has_fetched()[part]).store(1, cuda::memory_order_release);
        if (bottom == part_bottom && bottom < job.shape.height) {
            while (threadIdx.x == 0 &&
                   !counter(shared->has_fetched()[part + 1]).load(cuda::memory_order_acquire)) {
            }
            __syncthreads();
        }
        int strips = columns * gv_div_up(bottom - top, GV_STRIP_ROWS);
        for (int strip = threadIdx.x; strip < strips; strip += blockDim.x)
            Filter::run(job, strip % columns * Filter::width, top + strip / columns * GV_STRIP_ROWS, totals);
        __syncthreads();
        gv_transfer_send<STREAM_IN_FLIGHT>(out, units_filled(out, top), units_filled(out, bottom));
    }
    finish_block(job, totals, gridDim.x);
}

template <typename Use> void with_filter(const gv_sobel_job *job, Use use) {
    if (gv_sobel_is_plain(job))
        use(gv_plain_filter{});
    else if (job->shape.dtype == GV_U8)
        use(gv_general_filter<GV_U8>{});
    else if (job->shape.dtype == GV_U16)
        use(gv_general_filter<GV_U16>{});
    else
        use(gv_general_filter<GV_F32>{});
}

void filter(gv_queue *queue, const gv_sobel_job *job) {
    with_filter(job, [&](auto kind) {
        int strips = gv_div_up(job->shape.width, kind.width) * gv_div_up(job->shape.height, GV_STRIP_ROWS);
        gv_cuda_launch(queue, filter_kernel<decltype(kind)>, gv_div_up(strips, FILTER_THREADS),
                       FILTER_THREADS, 0, *job);
    });
}

/* A band is whole strips, and about one round of a block's reads. A part is whole bands, and whole units of
 * the output. */
void stream(gv_queue *queue, const gv_sobel_job *job, const gv_transfer *in, const gv_transfer *out) {
    constexpr size_t round_bytes = GV_UNIT * STREAM_THREADS * STREAM_IN_FLIGHT;
    int band_rows = GV_STRIP_ROWS * gv_max(1, int(round_bytes / (out->stride * GV_STRIP_ROWS)));
    int step = out->stride * band_rows % GV_UNIT ? 2 * band_rows : band_rows;
    int most_blocks = gv_sobel_is_plain(job) ? PLAIN_STREAM_BLOCKS : GENERAL_STREAM_BLOCKS;
    int part_rows = step * gv_div_up(job->shape.height, step * most_blocks);
    with_filter(job, [&](auto kind) {
        gv_cuda_launch(queue, stream_kernel<decltype(kind)>, gv_div_up(job->shape.height, part_rows),
                       STREAM_THREADS, 0, *job, *in, *out, band_rows, part_rows);
    });
}

} // namespace

extern const gv_sobel_kernels gv_cuda_sobel_kernels = {filter, stream};
