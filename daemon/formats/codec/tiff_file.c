#include "formats/codec/tiff_file.h"

#include <unistd.h>

G_GNUC_PRINTF(4, 0)
static int note_failure(TIFF *, void *data, const char *, const char *format, va_list arguments) {
    gv_tiff_file *file = data;
    if (file && !file->failure[0])
        vsnprintf(file->failure, sizeof file->failure, format, arguments);
    return 1;
}

bool gv_tiff_fail(const gv_tiff_file *file, GError **error) {
    return gv_fail(error, GV_ERROR_IO, "the TIFF is damaged or cut short (%s)",
                   file->failure[0] ? file->failure : "its data ends early");
}

/* libtiff walks every page of a file to go to one of them, which would make reading a stack quadratic. So it
 * is shown a header whose first page is the wanted one. */
static void redirect_header(const gv_tiff_file *file, uint8_t *bytes, size_t count) {
    uint8_t start[4];
    if (pread(fileno(file->input.stream), start, sizeof start, 0) != sizeof start)
        return;
    bool big_endian = start[0] == 'M';
    /* The pointer to the first page lies at an offset equal to its width. */
    uint64_t width = start[big_endian ? 3 : 2] == TIFF_VERSION_BIG ? 8 : 4;
    for (uint64_t at = MAX(file->position, width); at < MIN(file->position + count, 2 * width); at++)
        bytes[at - file->position] =
            (uint8_t)(file->input.page >> 8 * (big_endian ? 2 * width - 1 - at : at - width));
}

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t wanted) {
    gv_tiff_file *file = handle;
    ssize_t count = pread(fileno(file->input.stream), to, (size_t)wanted, (off_t)file->position);
    if (count <= 0)
        return count;
    if (file->input.page && file->position < sizeof(TIFFHeaderBig))
        redirect_header(file, to, (size_t)count);
    file->position += (uint64_t)count;
    return count;
}

static toff_t file_size(thandle_t handle) {
    return ((gv_tiff_file *)handle)->input.size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    gv_tiff_file *file = handle;
    file->position = offset + (whence == SEEK_CUR   ? file->position
                               : whence == SEEK_END ? file->input.size
                                                    : 0);
    return file->position;
}

static tmsize_t refuse_writing(thandle_t, void *, tmsize_t) {
    return -1;
}

static int leave_open(thandle_t) {
    return 0;
}

static TIFFOpenOptions *new_options(gv_tiff_file *file) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, GV_TIFF_MAX_BLOCK_BYTES);
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_failure, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_failure, nullptr);
    return options;
}

bool gv_tiff_open(gv_tiff_file *file, const gv_codec_input *input, GError **error) {
    *file = (gv_tiff_file){.input = *input};
    TIFFOpenOptions *options = new_options(file);
    /* Unmapped, since a mapped file that another program shortens would kill the process. */
    file->tiff = TIFFClientOpenExt("", "rm", file, read_bytes, refuse_writing, seek, leave_open, file_size,
                                   nullptr, nullptr, options);
    TIFFOpenOptionsFree(options);
    return file->tiff || gv_tiff_fail(file, error);
}

bool gv_tiff_create(gv_tiff_file *file, FILE *stream, GError **error) {
    *file = (gv_tiff_file){};
    TIFFOpenOptions *options = new_options(file);
    file->tiff = TIFFFdOpenExt(fileno(stream), "", "w", options);
    TIFFOpenOptionsFree(options);
    return file->tiff || gv_fail(error, GV_ERROR_IO, "%s", file->failure);
}
