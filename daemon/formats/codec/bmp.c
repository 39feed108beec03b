/* Windows bitmaps: 1, 4 and 8-bit palettes, run-length coded 8-bit ones, and 24 and 32-bit colour. */
#include "formats/codec/codec.h"

#include <string.h>

enum { FILE_HEADER_BYTES = 14, INFO_HEADER_BYTES = 40 };
enum { COMPRESSION_NONE = 0, COMPRESSION_RLE8 = 1, COMPRESSION_BIT_FIELDS = 3 };

typedef struct __attribute__((packed)) {
    char magic[2];
    uint32_t file_bytes, reserved, pixel_offset;
    uint32_t info_bytes;
    int32_t width, height; /* a positive height means that the bottom row comes first */
    uint16_t planes, bits;
    uint32_t compression, pixel_bytes, x_density, y_density, colours, important_colours;
} bmp_header;

static bool seek(const gv_codec_input *input, uint64_t offset, GError **error) {
    return (offset <= input->size && fseek(input->stream, (long)offset, SEEK_SET) == 0) ||
           gv_fail(error, GV_ERROR_IO, "the file is cut short");
}

static bool is_supported(const gv_codec_input *input, const bmp_header *header) {
    static const uint32_t usual_masks[3] = {0xff0000, 0xff00, 0xff};
    uint32_t masks[3];
    int bits = header->bits;
    if (header->info_bytes < INFO_HEADER_BYTES)
        return false;
    if (header->compression == COMPRESSION_BIT_FIELDS)
        return bits == 32 && gv_codec_take(input, masks, sizeof masks, nullptr) &&
               memcmp(masks, usual_masks, sizeof masks) == 0;
    if (header->compression == COMPRESSION_RLE8)
        return bits == 8;
    return header->compression == COMPRESSION_NONE &&
           (bits == 1 || bits == 4 || bits == 8 || bits == 24 || bits == 32);
}

static bool read_palette(const gv_codec_input *input, const bmp_header *header, gv_palette *palette,
                         GError **error) {
    uint8_t entries[256][4];
    size_t count = header->colours ? MIN(header->colours, 256) : 1U << header->bits;
    if (!seek(input, (uint64_t)FILE_HEADER_BYTES + header->info_bytes, error) ||
        !gv_codec_take(input, entries, count * 4, error))
        return false;
    for (size_t i = 0; i < count; i++)
        for (int channel = 0; channel < 3; channel++)
            palette->rgb[i][channel] = entries[i][2 - channel];
    return true;
}

static uint8_t *stored_row(const bmp_header *header, const gv_image *image, int index) {
    return gv_codec_row(image, header->height > 0 ? header->height - 1 - index : index);
}

static void convert_row(const uint8_t *from, uint8_t *to, size_t width, unsigned bits) {
    if (bits == 8) {
        memcpy(to, from, width);
    } else if (bits < 8) {
        for (size_t x = 0; x < width; x++)
            to[x] = (uint8_t)gv_codec_packed_sample(from, x, bits);
    } else {
        for (size_t x = 0; x < width; x++, from += bits / 8, to += 3) {
            to[0] = from[2];
            to[1] = from[1];
            to[2] = from[0];
        }
    }
}

static bool read_rows(const gv_codec_input *input, const bmp_header *header, gv_image *image,
                      GError **error) {
    size_t row_bytes = ((size_t)header->width * header->bits + 31) / 32 * 4;
    g_autofree uint8_t *row = g_malloc(row_bytes);
    for (int y = 0; y < image->layout.height; y++) {
        if (!gv_codec_take(input, row, row_bytes, error))
            return false;
        convert_row(row, stored_row(header, image, y), header->width, header->bits);
    }
    return true;
}

static bool read_runs(const gv_codec_input *input, const bmp_header *header, gv_image *image,
                      GError **error) {
    enum { END_OF_ROW, END_OF_IMAGE, MOVE };
    memset(image->data, 0, gv_layout_bytes(&image->layout));
    uint8_t code[2];
    uint8_t run[256];
    for (int x = 0, y = 0; y < image->layout.height;) {
        if (!gv_codec_take(input, code, 2, error))
            return false;
        int length = code[0] ? code[0] : code[1];
        if (code[0]) {
            memset(run, code[1], length);
        } else if (code[1] == END_OF_IMAGE) {
            break;
        } else if (!gv_codec_take(input, run, (length + 1) / 2 * 2, error)) {
            return false;
        } else if (code[1] <= MOVE) {
            x = code[1] == MOVE ? MIN(x + run[0], header->width) : 0;
            y += code[1] == MOVE ? run[1] : 1;
            continue;
        }
        length = MIN(length, header->width - x);
        memcpy(stored_row(header, image, y) + x, run, length);
        x += length;
    }
    return true;
}

bool gv_bmp_read(const gv_codec_input *input, gv_image *image, GError **error) {
    bmp_header header;
    if (!gv_codec_take(input, &header, sizeof header, error))
        return false;
    if (!is_supported(input, &header))
        return gv_fail(error, GV_ERROR_IO, "a BMP of %d bits with compression %u is not supported",
                       header.bits, header.compression);
    bool indexed = header.bits <= 8;
    gv_palette palette = {};
    gv_image_layout *layout = &image->layout;
    if (!gv_codec_allocate(image, MAX(header.width, 0), ABS((int64_t)header.height), GV_U8, indexed ? 1 : 3,
                           error) ||
        (indexed && !read_palette(input, &header, &palette, error)) ||
        !seek(input, header.pixel_offset, error))
        return false;
    if (input->header_only)
        return true;
    bool complete = header.compression == COMPRESSION_RLE8 ? read_runs(input, &header, image, error)
                                                           : read_rows(input, &header, image, error);
    return complete && (layout->colour == GV_COLOUR_RGB || gv_codec_apply_palette(image, &palette, error));
}
