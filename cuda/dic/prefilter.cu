/* The separable prefilter. A thread filters a column down from registers; rows are then filtered across from
 * shared memory, so the frame is read and the plane written once. */
#include "compute/dic/kernel/kernels.h"
#include "launch.cuh"

namespace {

constexpr int threads = 128, tile_rows = 16;

template <typename Pixel, int radius>
__global__ void __launch_bounds__(threads) prefilter_kernel(const __grid_constant__ gv_prefilter_args args) {
    __shared__ float tile[tile_rows][threads];
    const gv_rectangle window = args.windows[blockIdx.z];
    int left = blockIdx.x * (threads - 2 * radius), top = blockIdx.y * tile_rows;
    if (left >= window.width || top >= window.height)
        return;
    int column = left + threadIdx.x - radius, y = window.y + top;
    const char *source = static_cast<const char *>(args.source) +
                         sizeof(Pixel) * gv_mirror(window.x + column, args.plane.width);
    float pixels[tile_rows + 2 * radius];
    bool inside = y >= radius && y + tile_rows + radius <= args.plane.height;
    auto load = [&](auto row_of) {
#pragma unroll
        for (int i = 0; i < tile_rows + 2 * radius; i++)
            pixels[i] =
                __ldg(reinterpret_cast<const Pixel *>(source + row_of(y + i - radius) * args.source_pitch));
    };
    if (inside)
        load([](int row) { return row; });
    else
        load([&](int row) { return gv_mirror(row, args.plane.height); });
    auto convolve = [&](const float *centre) {
        float sum = args.taps[0] * centre[0];
#pragma unroll
        for (int k = 1; k <= radius; k++)
            sum += args.taps[k] * (centre[k] + centre[-k]);
        return sum;
    };
#pragma unroll
    for (int row = 0; row < tile_rows; row++)
        tile[row][threadIdx.x] = convolve(pixels + row + radius);
    __syncthreads();
    if (threadIdx.x < radius || threadIdx.x >= threads - radius || column >= window.width)
        return;
    float *out = gv_plane_at(&args.plane, 0, window.x + column, y);
#pragma unroll
    for (int row = 0; row < tile_rows; row++)
        if (top + row < window.height)
            out[row * args.plane.pitch] = args.gain * convolve(&tile[row][threadIdx.x]);
}

template <int radius> void launch(gv_queue *queue, const gv_prefilter_args *args) {
    dim3 blocks(0, 0, args->window_count);
    for (int i = 0; i < args->window_count; i++) {
        blocks.x = gv_max(blocks.x, gv_div_up(args->windows[i].width, threads - 2 * radius));
        blocks.y = gv_max(blocks.y, gv_div_up(args->windows[i].height, tile_rows));
    }
    auto kernel = args->dtype == GV_U8    ? prefilter_kernel<uint8_t, radius>
                  : args->dtype == GV_U16 ? prefilter_kernel<uint16_t, radius>
                                          : prefilter_kernel<float, radius>;
    gv_cuda_launch(queue, kernel, blocks, threads, 0, *args);
}

} // namespace

/* Taps past the radius are zero. */
void gv_cuda_prefilter(gv_queue *queue, const gv_prefilter_args *args) {
    if (args->radius <= 4)
        launch<4>(queue, args);
    else if (args->radius <= 8)
        launch<8>(queue, args);
    else
        launch<GV_MAX_FILTER_RADIUS>(queue, args);
}
