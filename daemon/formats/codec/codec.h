/* The readers and writers behind image_file.h. Their errors do not name the file. A reader that fails may
 * leave image->data for its caller to free. Any thread. */
#pragma once

#include "base/image_array.h"
#include "base/whole_file.h"
#include "formats/image_file.h"

/* An open file and the place of one page in it. */
typedef struct {
    FILE *stream; /* at the file's start */
    size_t size;
    uint64_t page;         /* an entry of the format's index; 0 for a format without pages */
    gv_image_facts *facts; /* a reader notes the orientation and the time, if the file has them */
    bool header_only;      /* and may then stop once it has allocated the image */
} gv_codec_input;

typedef bool gv_codec_reader(const gv_codec_input *input, gv_image *image, GError **error);

/* Appends a uint64_t for each page. */
typedef bool gv_codec_indexer(const gv_codec_input *input, GArray *pages, GError **error);

gv_codec_reader gv_tiff_read, gv_png_read, gv_bmp_read, gv_jpeg_read, gv_pnm_read, gv_npy_image_read;
gv_codec_indexer gv_tiff_index, gv_npy_image_index;

/* The subject is a gv_image. */
gv_file_writer gv_tiff_write, gv_png_write, gv_pnm_write, gv_npy_image_write;

bool gv_codec_allocate(gv_image *image, uint64_t width, uint64_t height, gv_dtype dtype, int samples,
                       GError **error);

static inline uint8_t *gv_codec_row(const gv_image *image, size_t y) {
    return (uint8_t *)image->data + y * image->layout.stride;
}

/* Reads exactly this many bytes. */
bool gv_codec_take(const gv_codec_input *input, void *to, size_t bytes, GError **error);

typedef struct {
    uint8_t rgb[256][3];
} gv_palette;

/* Turns an 8-bit image of indices into the picture. */
bool gv_codec_apply_palette(gv_image *image, const gv_palette *palette, GError **error);

/* Makes an RGB image whose channels are all equal a monochrome one. */
void gv_codec_collapse_grey(gv_image *image);

/* Sample `index` of a row of samples narrower than 17 bits, packed high bits first. */
static inline unsigned gv_codec_packed_sample(const uint8_t *row, size_t index, unsigned bits) {
    size_t first = index * bits;
    size_t last = first + bits - 1;
    unsigned window = 0;
    for (size_t byte = first / 8; byte <= last / 8; byte++)
        window = window << 8 | row[byte];
    return window >> (7 - last % 8) & ((1U << bits) - 1);
}
