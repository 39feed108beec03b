/* JPEG through libjpeg. */
#include "base/codec/codec.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>

typedef struct {
    struct jpeg_error_mgr handlers;
    jmp_buf escape;
    GError **error;
} jpeg_failure;

static void fail(j_common_ptr decoder) {
    jpeg_failure *failure = (jpeg_failure *)decoder->err;
    char message[JMSG_LENGTH_MAX];
    decoder->err->format_message(decoder, message);
    gv_error_set(failure->error, GV_ERROR_IO, "%s", message);
    longjmp(failure->escape, 1);
}

/* libjpeg only warns about damaged data, and invents the pixels. */
static void fail_on_damage(j_common_ptr decoder, int level) {
    int code = decoder->err->msg_code;
    if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_EXTRANEOUS_DATA)
        fail(decoder);
}

static bool decode(struct jpeg_decompress_struct *decoder, FILE *stream, gv_image *image, GError **error) {
    if (setjmp(((jpeg_failure *)decoder->err)->escape))
        return false;
    jpeg_create_decompress(decoder);
    jpeg_stdio_src(decoder, stream);
    jpeg_read_header(decoder, TRUE);
    bool grey = decoder->num_components == 1;
    decoder->out_color_space = grey ? JCS_GRAYSCALE : JCS_RGB;
    if (!gv_codec_allocate(image, decoder->image_width, decoder->image_height, GV_U8, grey ? 1 : 3, error))
        return false;
    jpeg_start_decompress(decoder);
    while (decoder->output_scanline < decoder->output_height) {
        JSAMPROW row = gv_codec_row(image, decoder->output_scanline);
        jpeg_read_scanlines(decoder, &row, 1);
    }
    return true;
}

bool gv_jpeg_read(const gv_codec_input *input, gv_image *image, GError **error) {
    jpeg_failure failure = {.error = error};
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&failure.handlers)};
    failure.handlers.error_exit = fail;
    failure.handlers.emit_message = fail_on_damage;
    bool decoded = decode(&decoder, input->stream, image, error);
    jpeg_destroy_decompress(&decoder);
    return decoded;
}
