/* A .npy array as an image, or as a stack of them along its first axis. */
#include "formats/codec/codec.h"

#include "formats/npy.h"

#include <string.h>

typedef struct {
    gv_npy_header header;
    size_t frames;
    gv_image_layout layout;
} npy_images;

static bool read_header(const gv_codec_input *input, npy_images *images, GError **error) {
    uint8_t start[GV_NPY_MAX_HEADER];
    if (!gv_codec_take(input, start, MIN(input->size, sizeof start), error) ||
        !gv_npy_parse_header(start, input->size, &images->header, error))
        return false;
    gv_array frame = images->header.array;
    if (frame.rank == 3 && frame.shape[2] == 4)
        return gv_fail(error, GV_ERROR_INVALID, "the array looks like RGBA; save its first three channels");
    bool stack = frame.rank == 4 || (frame.rank == 3 && frame.shape[2] > 4);
    images->frames = stack ? frame.shape[0] : 1;
    if (stack)
        memmove(frame.shape, frame.shape + 1, --frame.rank * sizeof frame.shape[0]);
    if (images->frames > 1 && images->header.fortran_order)
        return gv_fail(
            error, GV_ERROR_INVALID,
            "the stack is in Fortran order; save numpy.ascontiguousarray of [frames, height, width]");
    return gv_layout_from_array(&frame, &images->layout, error);
}

bool gv_npy_image_index(const gv_codec_input *input, GArray *pages, GError **error) {
    npy_images images;
    if (!read_header(input, &images, error))
        return false;
    for (uint64_t frame = 0; frame < images.frames; frame++)
        g_array_append_val(pages, frame);
    return true;
}

static bool read_reordered(const gv_codec_input *input, gv_image *image, GError **error) {
    g_autofree void *start = g_try_malloc(input->size);
    if (!start)
        return gv_fail(error, GV_ERROR_MEMORY, "out of memory");
    if (fseek(input->stream, 0, SEEK_SET) != 0 || !gv_codec_take(input, start, input->size, nullptr))
        return gv_fail(error, GV_ERROR_IO, "the file is cut short");
    g_autoptr(GBytes) content = g_bytes_new_static(start, input->size);
    gv_array array;
    g_autoptr(GBytes) data = gv_npy_parse(content, &array, error);
    if (data)
        memcpy(image->data, array.data, MIN(gv_layout_bytes(&image->layout), gv_array_bytes(&array)));
    return data != nullptr;
}

bool gv_npy_image_read(const gv_codec_input *input, gv_image *image, GError **error) {
    npy_images images;
    const gv_image_layout *layout = &images.layout;
    if (!read_header(input, &images, error) ||
        !gv_codec_allocate(image, layout->width, layout->height, layout->dtype, gv_layout_samples(layout),
                           error))
        return false;
    if (input->header_only)
        return true;
    if (images.header.fortran_order)
        return read_reordered(input, image, error);
    size_t bytes = gv_layout_bytes(layout);
    if (fseek(input->stream, (long)(images.header.offset + input->page * bytes), SEEK_SET) != 0)
        return gv_fail(error, GV_ERROR_IO, "the file is cut short");
    if (!gv_codec_take(input, image->data, bytes, error))
        return false;
    if (images.header.big_endian)
        gv_swap_bytes(image->data, bytes, gv_dtype_size(layout->dtype));
    return true;
}

bool gv_npy_image_write(FILE *stream, const void *subject, GError **) {
    const gv_image *image = subject;
    const gv_image_layout *layout = &image->layout;
    gv_array array = {.dtype = layout->dtype,
                      .rank = layout->colour == GV_COLOUR_RGB ? 3 : 2,
                      .shape = {layout->height, layout->width, 3}};
    gv_npy_write_header(stream, &array);
    for (int y = 0; y < layout->height; y++)
        fwrite(gv_codec_row(image, y), 1, gv_array_bytes(&array) / layout->height, stream);
    return true;
}
