/* The Sobel stage on the GPU: over a staged frame, or over one that is still crossing the bus. */
#include "launch.cuh"
#include "sobel_strip.cuh"
#include "transfer.cuh"
#include "warp.cuh"

#include <cuda/atomic>

namespace {

constexpr int FILTER_THREADS = 128, STREAM_THREADS = 256, STREAM_IN_FLIGHT = 5;
constexpr int STREAM_BLOCKS = 48, UNALIGNED_STREAM_BLOCKS = 96;
/* The bands being fetched at one time. With more, reads queue up and the two directions take turns. */
constexpr int WINDOW = 16, UNALIGNED_WINDOW = 40;

using counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

/* What the blocks of a launch share, in the job's scratch. The last to finish zeroes it for the next launch.
 */
struct ledger {
    gv_sobel_totals totals;
    int finished_blocks, next_band;

    __device__ int *fetched() {
        return reinterpret_cast<int *>(this + 1);
    }

    __device__ void announce_fetch(int band) {
        counter(fetched()[band]).store(1, cuda::memory_order_release);
    }

    __device__ void await_fetch(int band) {
        while (band >= 0 && !counter(fetched()[band]).load(cuda::memory_order_acquire)) {
        }
    }
};

__device__ void finish_block(const gv_sobel_job &job, gv_sobel_totals mine, int bands) {
    __shared__ gv_sobel_totals warps[STREAM_THREADS / 32];
    auto *shared = reinterpret_cast<ledger *>(job.scratch);
    mine = {gv_warp_sum(mine.gradient), gv_warp_sum(mine.saturated)};
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = mine;
    __syncthreads();
    bool last = false;
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < blockDim.x / 32; warp++)
            mine = {mine.gradient + warps[warp].gradient, mine.saturated + warps[warp].saturated};
        atomicAdd(&shared->totals.gradient, mine.gradient);
        atomicAdd(&shared->totals.saturated, mine.saturated);
        last = counter(shared->finished_blocks).fetch_add(1, cuda::memory_order_acq_rel) == gridDim.x - 1;
        if (last) {
            *job.totals = shared->totals;
            *shared = {};
        }
    }
    if (bands > 0 && __syncthreads_or(last))
        for (int band = threadIdx.x; band < bands; band += blockDim.x)
            shared->fetched()[band] = 0;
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

/* Where the units end that hold the rows before this one. */
__device__ size_t units_before(const gv_transfer &transfer, int row, size_t alignment) {
    size_t units = gv_round_up(transfer.stride * row, GV_UNIT * alignment) / GV_UNIT;
    return min(units, gv_transfer_units(transfer));
}

/* Blocks take bands in order. Each fetches as far as the row below its band, and finds the rows above in the
 * band before. A block waits only for earlier bands, whose blocks are running, so none waits for ever. */
template <typename Filter>
__global__ void __launch_bounds__(STREAM_THREADS)
    stream_kernel(const __grid_constant__ gv_sobel_job job, const gv_transfer in, const gv_transfer out,
                  int band_rows, int window) {
    __shared__ int taken;
    auto *shared = reinterpret_cast<ledger *>(job.scratch);
    int columns = gv_div_up(job.shape.width, Filter::width), bands = gv_div_up(job.shape.height, band_rows);
    gv_sobel_totals totals = {};
    for (;;) {
        if (threadIdx.x == 0) {
            taken = atomicAdd(&shared->next_band, 1);
            if (taken < bands)
                shared->await_fetch(taken - window);
        }
        __syncthreads();
        int band = taken, top = band * band_rows, bottom = min(top + band_rows, job.shape.height);
        if (band >= bands)
            break;
        gv_transfer_fetch<STREAM_IN_FLIGHT>(in, band ? units_before(in, top + 1, GV_WARP_UNITS) : 0,
                                            units_before(in, bottom + 1, GV_WARP_UNITS));
        __syncthreads();
        if (threadIdx.x == 0) {
            shared->announce_fetch(band);
            shared->await_fetch(band - 1);
        }
        __syncthreads();
        int strips = columns * gv_div_up(bottom - top, GV_STRIP_ROWS);
        for (int strip = threadIdx.x; strip < strips; strip += blockDim.x)
            Filter::run(job, strip % columns * Filter::width, top + strip / columns * GV_STRIP_ROWS, totals);
        __syncthreads();
        gv_transfer_send<STREAM_IN_FLIGHT>(out, units_before(out, top, 1), units_before(out, bottom, 1));
    }
    finish_block(job, totals, bands);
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

/* A band is whole strips, whole units of the output, and about one round of a block's reads. */
int rows_in_band(const gv_transfer *out) {
    int step = out->stride % 2 ? 2 * GV_STRIP_ROWS : GV_STRIP_ROWS;
    return step * gv_max(1, int(GV_UNIT * STREAM_THREADS * STREAM_IN_FLIGHT / (out->stride * step)));
}

void stream(gv_queue *queue, const gv_sobel_job *job, const gv_transfer *in, const gv_transfer *out) {
    int band_rows = rows_in_band(out);
    bool aligned = gv_transfer_is_aligned(*in) && gv_transfer_is_aligned(*out);
    int blocks =
        gv_min(gv_div_up(job->shape.height, band_rows), aligned ? STREAM_BLOCKS : UNALIGNED_STREAM_BLOCKS);
    with_filter(job, [&](auto kind) {
        gv_cuda_launch(queue, stream_kernel<decltype(kind)>, blocks, STREAM_THREADS, 0, *job, *in, *out,
                       band_rows, aligned ? WINDOW : UNALIGNED_WINDOW);
    });
}

} // namespace

extern const gv_sobel_kernels gv_cuda_sobel_kernels = {filter, stream};
