/* Staging on the GPU. */
#include "launch.cuh"
#include "transfer.cuh"

namespace {

/* Enough reads in flight to fill the bus, from few enough blocks to leave the card to other frames' work. */
constexpr int FETCH_BLOCKS = 16, UNALIGNED_FETCH_BLOCKS = 128, FETCH_THREADS = 256, FETCH_IN_FLIGHT = 4;
constexpr size_t FETCH_PIECE = size_t{FETCH_THREADS} * FETCH_IN_FLIGHT;
constexpr int PIXEL_THREADS = 256;

__global__ void __launch_bounds__(FETCH_THREADS) fetch_kernel(const gv_transfer transfer) {
    size_t units = gv_transfer_units(transfer);
    for (size_t begin = blockIdx.x * FETCH_PIECE; begin < units; begin += gridDim.x * FETCH_PIECE)
        gv_transfer_fetch<FETCH_IN_FLIGHT>(transfer, begin, min(begin + FETCH_PIECE, units));
}

__global__ void __launch_bounds__(PIXEL_THREADS) decode_kernel(const __grid_constant__ gv_decode_job job) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x >= job.row_samples)
        return;
    const gv_image_layout &layout = job.source.layout;
    size_t first = 0;
    const uint8_t *bytes = gv_decode_row(&job, y, &first);
    float sample = layout.packing == GV_PACKING_PLAIN
                       ? gv_sample_plain(bytes, x, layout.dtype)
                       : float(gv_sample_packed(bytes, first + x, layout.packing, layout.bits));
    gv_pixel_store(job.samples + job.pitch * y, x, job.dtype, sample);
}

template <gv_dtype dtype>
__global__ void __launch_bounds__(PIXEL_THREADS) colour_kernel(const __grid_constant__ gv_colour_job job) {
    const gv_frame_shape &shape = job.frame.shape;
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x >= shape.width)
        return;
    gv_rgb rgb = gv_colour_is_interleaved(job.colour)
                     ? gv_rgb_interleaved(job.samples + job.pitch * y, x, job.colour, dtype)
                     : gv_rgb_bayer(gv_bayer_rows_at(job.samples, job.pitch, y, shape.height, job.colour),
                                    gv_bayer_mirror(x - 1, shape.width), x,
                                    gv_bayer_mirror(x + 1, shape.width), dtype);
    gv_colour_store(&job.frame, x, y, rgb, dtype, shape.channels == 3);
}

void fetch(gv_queue *queue, const gv_transfer *transfer) {
    /* Other rows are stored in smaller pieces, which takes more blocks to keep up with the bus. */
    bool aligned = transfer->rows == 1 || transfer->stride % GV_UNIT == 0;
    size_t pieces = (gv_transfer_units(*transfer) + FETCH_PIECE - 1) / FETCH_PIECE;
    gv_cuda_launch(queue, fetch_kernel, MIN(pieces, aligned ? FETCH_BLOCKS : UNALIGNED_FETCH_BLOCKS),
                   FETCH_THREADS, 0, *transfer);
}

void decode(gv_queue *queue, const gv_decode_job *job) {
    dim3 blocks(gv_div_up(job->row_samples, PIXEL_THREADS), job->source.layout.height);
    gv_cuda_launch(queue, decode_kernel, blocks, PIXEL_THREADS, 0, *job);
}

void colour(gv_queue *queue, const gv_colour_job *job) {
    const gv_frame_shape &shape = job->frame.shape;
    auto *kernel = shape.dtype == GV_U8    ? colour_kernel<GV_U8>
                   : shape.dtype == GV_U16 ? colour_kernel<GV_U16>
                                           : colour_kernel<GV_F32>;
    gv_cuda_launch(queue, kernel, dim3(gv_div_up(shape.width, PIXEL_THREADS), shape.height), PIXEL_THREADS, 0,
                   *job);
}

} // namespace

extern const gv_frame_kernels gv_cuda_frame_kernels = {fetch, decode, colour};
