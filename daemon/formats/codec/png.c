/* PNG through libpng, with no gamma correction: samples keep their values. */
#include "formats/codec/codec.h"
#include "formats/codec/exif.h"

#include <png.h>
#include <zlib.h>

static void fail(png_structp png, png_const_charp message) {
    gv_error_set(png_get_error_ptr(png), GV_ERROR_IO, "%s", message);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp, png_const_charp) {}

static void read_bytes(png_structp png, png_bytep to, size_t bytes) {
    if (!gv_codec_take(png_get_io_ptr(png), to, bytes, png_get_error_ptr(png)))
        png_longjmp(png, 1);
}

static void read_exif(png_structp png, png_infop info, gv_image_facts *facts) {
    png_uint_32 size = 0;
    png_bytep block = nullptr;
    if (png_get_eXIf_1(png, info, &size, &block))
        gv_exif_read(block, size, facts);
}

static bool decode(png_structp png, png_infop info, const gv_codec_input *input, gv_image *image,
                   GError **error) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_read_info(png, info);
    read_exif(png, info, input->facts);
    png_set_expand(png);
    png_set_strip_alpha(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!gv_codec_allocate(image, png_get_image_width(png, info), png_get_image_height(png, info),
                           png_get_bit_depth(png, info) == 16 ? GV_U16 : GV_U8, png_get_channels(png, info),
                           error))
        return false;
    if (input->header_only)
        return true;
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < image->layout.height; y++)
            png_read_row(png, gv_codec_row(image, y), nullptr);
    png_read_end(png, nullptr);
    return true;
}

bool gv_png_read(const gv_codec_input *input, gv_image *image, GError **error) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, fail, ignore_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, (void *)input, read_bytes);
    bool decoded =
        info ? decode(png, info, input, image, error) : gv_fail(error, GV_ERROR_MEMORY, "out of memory");
    png_destroy_read_struct(&png, &info, nullptr);
    return decoded;
}

static bool encode(png_structp png, png_infop info, FILE *stream, const gv_image *image) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    const gv_image_layout *layout = &image->layout;
    png_init_io(png, stream);
    /* Speckle hardly compresses, so a search for longer matches would only cost time. */
    png_set_compression_strategy(png, Z_RLE);
    png_set_filter(png, 0, PNG_FILTER_SUB | PNG_FILTER_UP);
    png_set_IHDR(png, info, layout->width, layout->height, 8 * (int)gv_dtype_size(layout->dtype),
                 layout->colour == GV_COLOUR_RGB ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    for (int y = 0; y < layout->height; y++)
        png_write_row(png, gv_codec_row(image, y));
    png_write_end(png, nullptr);
    return true;
}

bool gv_png_write(FILE *stream, const void *subject, GError **error) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, fail, ignore_warning);
    png_infop info = png_create_info_struct(png);
    bool encoded =
        info ? encode(png, info, stream, subject) : gv_fail(error, GV_ERROR_MEMORY, "out of memory");
    png_destroy_write_struct(&png, &info);
    return encoded;
}
