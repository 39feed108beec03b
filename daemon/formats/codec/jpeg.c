/* JPEG through libjpeg. */
#include "formats/codec/codec.h"
#include "formats/codec/exif.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>
#include <string.h>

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

static void read_exif(jpeg_saved_marker_ptr marker, gv_image_facts *facts) {
    static const char start[] = "Exif\0";
    while (marker && (marker->data_length <= sizeof start || memcmp(marker->data, start, sizeof start) != 0))
        marker = marker->next;
    if (marker)
        gv_exif_read(marker->data + sizeof start, marker->data_length - sizeof start, facts);
}

static bool decode(struct jpeg_decompress_struct *decoder, const gv_codec_input *input, gv_image *image,
                   GError **error) {
    if (setjmp(((jpeg_failure *)decoder->err)->escape))
        return false;
    jpeg_create_decompress(decoder);
    jpeg_stdio_src(decoder, input->stream);
    jpeg_save_markers(decoder, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(decoder, TRUE);
    read_exif(decoder->marker_list, input->facts);
    bool grey = decoder->num_components == 1;
    decoder->out_color_space = grey ? JCS_GRAYSCALE : JCS_RGB;
    if (!gv_codec_allocate(image, decoder->image_width, decoder->image_height, GV_U8, grey ? 1 : 3, error))
        return false;
    if (input->header_only)
        return true;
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
    bool decoded = decode(&decoder, input, image, error);
    jpeg_destroy_decompress(&decoder);
    return decoded;
}
