/* Finding and describing keypoints on the GPU. */
#include "warp.cuh" /* keypoint.h sums over a warp */

#include "compute/match/keypoint.h"
#include "launch.cuh"

namespace {

constexpr int COLUMNS = 32, ROWS = 8, BLUR_TILE = 32, BLUR_RUN = BLUR_TILE / ROWS, DESCRIBE_WARPS = 4;
constexpr dim3 threads(COLUMNS, ROWS);

dim3 blocks_over(int width, int height) {
    return dim3(gv_div_up(width, COLUMNS), gv_div_up(height, ROWS));
}

__device__ int2 pixel_of_thread() {
    return make_int2(blockIdx.x * COLUMNS + threadIdx.x, blockIdx.y * ROWS + threadIdx.y);
}

/* A thread takes four columns, which a frame's pitch has room for. */
template <gv_dtype dtype, typename Quad>
__global__ void __launch_bounds__(COLUMNS *ROWS)
    resample_down_kernel(const __grid_constant__ gv_resample_job job) {
    auto [quad, y] = pixel_of_thread();
    const gv_frame &frame = job.frame;
    if (4 * quad >= frame.shape.width || y >= job.size.height)
        return;
    float sums[4] = {};
    int first = job.down.first[y];
#pragma unroll 4
    for (int tap = 0; tap < job.down.taps; tap++) {
        const char *row = static_cast<const char *>(frame.luminance) +
                          frame.pitch * min(first + tap, frame.shape.height - 1);
        Quad pixels = __ldg(reinterpret_cast<const Quad *>(row) + quad);
        float weight = __ldg(job.down.weights + size_t(y) * job.down.taps + tap);
#pragma unroll
        for (int i = 0; i < 4; i++)
            sums[i] += weight * gv_pixel_load(&pixels, i, dtype);
    }
    reinterpret_cast<float4 *>(job.rows + size_t(job.rows_pitch) * y)[quad] = {sums[0], sums[1], sums[2],
                                                                               sums[3]};
}

__global__ void __launch_bounds__(COLUMNS *ROWS)
    resample_across_kernel(const __grid_constant__ gv_resample_job job) {
    auto [x, y] = pixel_of_thread();
    if (x >= job.size.width || y >= job.size.height)
        return;
    const float *from = job.rows + size_t(job.rows_pitch) * y + job.across.first[x];
    const auto *weights = reinterpret_cast<const float4 *>(job.across.weights + size_t(x) * job.across.taps);
    float sum = 0;
    for (int tap = 0; tap < job.across.taps; tap += 4) {
        float4 four = __ldg(weights + tap / 4);
        sum += four.x * from[tap] + four.y * from[tap + 1] + four.z * from[tap + 2] + four.w * from[tap + 3];
    }
    job.to[size_t(job.size.pitch) * y + x] = sum;
}

/* Blurs a run of consecutive values, `step` apart, loading each input once. */
template <int radius>
__device__ void blur_run(const gv_blur_job &job, const float *first, int step, float (&sums)[BLUR_RUN]) {
    float window[BLUR_RUN + 2 * radius];
#pragma unroll
    for (int i = 0; i < BLUR_RUN + 2 * radius; i++)
        window[i] = first[i * step];
#pragma unroll
    for (int i = 0; i < BLUR_RUN; i++) {
        sums[i] = job.weights[0] * window[radius + i];
#pragma unroll
        for (int tap = 1; tap <= radius; tap++)
            sums[i] += job.weights[tap] * (window[radius + i - tap] + window[radius + i + tap]);
    }
}

/* Weights past the job's own radius are zero. */
template <int radius>
__global__ void __launch_bounds__(COLUMNS *ROWS) blur_kernel(const __grid_constant__ gv_blur_job job) {
    constexpr int side = BLUR_TILE + 2 * radius;
    __shared__ float source[side][side + 1], across[side][BLUR_TILE + 1];
    const gv_plane_size size = job.size;
    int left = blockIdx.x * BLUR_TILE, top = blockIdx.y * BLUR_TILE,
        thread = threadIdx.y * COLUMNS + threadIdx.x;
#pragma unroll
    for (int first = 0; first < side * side; first += COLUMNS * ROWS)
        if (int i = first + thread; i < side * side)
            source[i / side][i % side] =
                __ldg(job.from + size_t(size.pitch) * gv_clamp(top + i / side - radius, 0, size.height - 1) +
                      gv_clamp(left + i % side - radius, 0, size.width - 1));
    __syncthreads();
    float sums[BLUR_RUN];
    for (int i = thread; i < side * ROWS; i += COLUMNS * ROWS) {
        int row = i / ROWS, column = i % ROWS * BLUR_RUN;
        blur_run<radius>(job, &source[row][column], 1, sums);
#pragma unroll
        for (int j = 0; j < BLUR_RUN; j++)
            across[row][column + j] = sums[j];
    }
    __syncthreads();
    blur_run<radius>(job, &across[threadIdx.y * BLUR_RUN][threadIdx.x], BLUR_TILE + 1, sums);
#pragma unroll
    for (int i = 0; i < BLUR_RUN; i++) {
        int row = threadIdx.y * BLUR_RUN + i, x = left + threadIdx.x, y = top + row;
        if (x >= size.width || y >= size.height)
            break;
        size_t at = size_t(size.pitch) * y + x;
        job.to[at] = sums[i];
        job.difference[at] = job.gain * (source[row + radius][threadIdx.x + radius] - sums[i]);
        if (job.halved && (x | y) % 2 == 0)
            job.halved[size_t(job.halved_pitch) * (y / 2) + x / 2] = sums[i];
    }
}

__global__ void __launch_bounds__(COLUMNS *ROWS) detect_kernel(const __grid_constant__ gv_detect_job job) {
    auto [x, y] = pixel_of_thread();
    if (min(x, y) < GV_KEYPOINT_MARGIN ||
        min(job.octave.size.width - x, job.octave.size.height - y) <= GV_KEYPOINT_MARGIN)
        return;
    /* The five values at this pixel rule out most levels before any neighbour is loaded. */
    float values[GV_DIFFERENCES];
#pragma unroll
    for (int level = 0; level < GV_DIFFERENCES; level++)
        values[level] = job.octave.differences[level][size_t(job.octave.size.pitch) * y + x];
    unsigned levels = 0;
#pragma unroll
    for (int level = 1; level <= GV_SCALES; level++) {
        float sign = values[level] > 0 ? 1 : -1;
        levels |= (sign * values[level] >= fmaxf(sign * values[level - 1], sign * values[level + 1]))
                  << level;
    }
    for (; levels; levels &= levels - 1)
        gv_keypoint_detect(&job, __ffs(levels) - 1, x, y);
}

__global__ void __launch_bounds__(DESCRIBE_WARPS * 32)
    describe_kernel(const __grid_constant__ gv_describe_job job, int count) {
    int index = blockIdx.x * DESCRIBE_WARPS + threadIdx.x / 32;
    if (index < count)
        gv_keypoint_describe(&job, index, threadIdx.x % 32);
}

void resample(gv_queue *queue, const gv_resample_job *job) {
    const gv_frame_shape &shape = job->frame.shape;
    auto *down = shape.dtype == GV_U8    ? resample_down_kernel<GV_U8, uchar4>
                 : shape.dtype == GV_U16 ? resample_down_kernel<GV_U16, ushort4>
                                         : resample_down_kernel<GV_F32, float4>;
    gv_cuda_launch(queue, down, blocks_over(gv_div_up(shape.width, 4), job->size.height), threads, 0, *job);
    gv_cuda_launch(queue, resample_across_kernel, blocks_over(job->size.width, job->size.height), threads, 0,
                   *job);
}

void blur(gv_queue *queue, const gv_blur_job *job) {
    constexpr int short_radius = 6;
    dim3 blocks(gv_div_up(job->size.width, BLUR_TILE), gv_div_up(job->size.height, BLUR_TILE));
    gv_cuda_launch(queue,
                   job->radius <= short_radius ? blur_kernel<short_radius> : blur_kernel<GV_MAX_BLUR_RADIUS>,
                   blocks, threads, 0, *job);
}

void detect(gv_queue *queue, const gv_detect_job *job) {
    gv_cuda_launch(queue, detect_kernel, blocks_over(job->octave.size.width, job->octave.size.height),
                   threads, 0, *job);
}

void describe(gv_queue *queue, const gv_describe_job *job, int count) {
    gv_cuda_launch(queue, describe_kernel, gv_div_up(count, DESCRIBE_WARPS), DESCRIBE_WARPS * 32, 0, *job,
                   count);
}

} // namespace

extern const gv_feature_kernels gv_cuda_feature_kernels = {resample, blur, detect, describe};
