/* Netpbm's PGM and PPM, binary and plain. Samples keep their values: they are not scaled by the maximum. */
#include "formats/codec/codec.h"

#include "formats/npy.h"

#include <string.h>

/* Reads a number and the one character after it, past any blanks and comments. -1 if there is none. */
static long read_number(FILE *stream) {
    int c = getc_unlocked(stream);
    for (bool comment = false; c != EOF && (comment || c == '#' || g_ascii_isspace(c));
         c = getc_unlocked(stream))
        comment = c == '#' || (comment && c != '\n' && c != '\r');
    long number = -1;
    for (; g_ascii_isdigit(c) && number < G_MAXINT; c = getc_unlocked(stream))
        number = MAX(number, 0) * 10 + (c - '0');
    return number;
}

static bool read_plain(FILE *stream, gv_image *image, long maximum, GError **error) {
    size_t samples = gv_layout_bytes(&image->layout) / gv_dtype_size(image->layout.dtype);
    for (size_t i = 0; i < samples; i++) {
        long value = read_number(stream);
        if (value < 0 || value > maximum)
            return gv_fail(error, GV_ERROR_IO, "sample %zu is missing or above the maximum", i + 1);
        if (image->layout.dtype == GV_U8)
            ((uint8_t *)image->data)[i] = (uint8_t)value;
        else
            ((uint16_t *)image->data)[i] = (uint16_t)value;
    }
    return true;
}

/* Programs on Windows end the header with CR LF, where the format allows one character. The file's size tells
 * that from a first pixel that happens to be 10. */
static void skip_line_feed(const gv_codec_input *input, size_t raster_bytes) {
    long start = ftell(input->stream);
    char ending[2];
    if (input->size != (size_t)start + raster_bytes + 1 || fseek(input->stream, -1, SEEK_CUR) != 0)
        return;
    if (fread(ending, 1, 2, input->stream) != 2 || memcmp(ending, "\r\n", 2) != 0)
        fseek(input->stream, start, SEEK_SET);
}

bool gv_pnm_read(const gv_codec_input *input, gv_image *image, GError **error) {
    char magic[2];
    if (!gv_codec_take(input, magic, sizeof magic, error))
        return false;
    long width = read_number(input->stream);
    long height = read_number(input->stream);
    long maximum = read_number(input->stream);
    if (width < 0 || height < 0 || maximum < 1 || maximum > UINT16_MAX)
        return gv_fail(error, GV_ERROR_IO, "the PGM header is damaged");
    int samples = magic[1] == '3' || magic[1] == '6' ? 3 : 1;
    if (!gv_codec_allocate(image, width, height, maximum > UINT8_MAX ? GV_U16 : GV_U8, samples, error))
        return false;
    if (input->header_only)
        return true;
    if (maximum == 1023 || maximum == 4095 || maximum == 16383)
        image->layout.bits = (int)g_bit_storage(maximum);
    if (magic[1] < '5')
        return read_plain(input->stream, image, maximum, error);

    size_t bytes = gv_layout_bytes(&image->layout);
    skip_line_feed(input, bytes);
    if (!gv_codec_take(input, image->data, bytes, error))
        return false;
    if (image->layout.dtype == GV_U16)
        gv_swap_bytes(image->data, bytes, 2);
    return true;
}

bool gv_pnm_write(FILE *stream, const void *subject, GError **) {
    const gv_image *image = subject;
    const gv_image_layout *layout = &image->layout;
    size_t element = gv_dtype_size(layout->dtype);
    size_t row_bytes = (size_t)layout->width * (size_t)gv_layout_samples(layout) * element;
    fprintf(stream, "P%d\n%d %d\n%d\n", layout->colour == GV_COLOUR_RGB ? 6 : 5, layout->width,
            layout->height, element == 1 ? UINT8_MAX : UINT16_MAX);
    g_autofree uint8_t *row = g_malloc(row_bytes);
    for (int y = 0; y < layout->height; y++) {
        memcpy(row, gv_codec_row(image, y), row_bytes);
        gv_swap_bytes(row, row_bytes, element);
        fwrite(row, 1, row_bytes, stream);
    }
    return true;
}
