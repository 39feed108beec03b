/* Staging on the CPU, for any layout that is accepted, from a buffer exactly as long as the layout says. */
#include "compute/frame.h"
#include "cpu/cpu_backend.h"
#include "fuzz/fuzz.h"

enum { WIDTH, HEIGHT, DTYPE, BITS, PACKING, COLOUR, STRIDE_LOW, STRIDE_HIGH, KEEP_COLOUR, HEADER_BYTES };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static gv_backend *backend;
    static gv_queue *queue;
    if (!backend) {
        backend = gv_cpu_backend_new(1, nullptr);
        queue = gv_queue_new(backend, false, nullptr);
    }
    if (size <= HEADER_BYTES)
        return 0;
    gv_image_layout layout = {.width = data[WIDTH],
                              .height = data[HEIGHT] % 8,
                              .dtype = (gv_dtype)(data[DTYPE] % GV_DTYPE_COUNT),
                              .bits = data[BITS] % 20,
                              .packing = (gv_packing)(data[PACKING] % (GV_PACKING_GIGE + 1)),
                              .colour = (gv_colour)(data[COLOUR] % (GV_COLOUR_BAYER_BG + 1)),
                              .stride = data[STRIDE_LOW] | (size_t)(data[STRIDE_HIGH] % 32) << 8};
    g_autoptr(GError) error = nullptr;
    gv_frame *frame = gv_frame_new(backend, &layout, data[KEEP_COLOUR] & 1, &error);
    gv_fuzz_check_outcome(frame, error);
    if (!frame)
        return 0;
    size_t bytes = gv_layout_bytes(&layout);
    g_autofree uint8_t *pixels = g_malloc(bytes);
    for (size_t done = 0; done < bytes; done += size - HEADER_BYTES)
        memcpy(pixels + done, data + HEADER_BYTES, MIN(size - HEADER_BYTES, bytes - done));
    gv_frame_stage(queue, frame, &(gv_image){layout, pixels}, GV_MEMORY_HOST);
    g_assert_true(gv_queue_wait(queue, nullptr));
    gv_frame_free(frame);
    return 0;
}
