#include "formats/image_file.h"

#include "base/test_time.h"
#include "formats/codec/codec.h"
#include "formats/orientation.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *endings[3];
    const char *signatures[5];
    gv_codec_reader *read;
    gv_codec_indexer *index; /* NULL for one image a file */
    gv_file_writer *write;
    bool any_type; /* it can be written with more than unsigned 8 and 16 bits */
} image_format;

static const image_format formats[] = {
    {{".png"}, {"\x89PNG"}, gv_png_read, nullptr, gv_png_write, false},
    {{".tif", ".tiff"}, {"II", "MM"}, gv_tiff_read, gv_tiff_index, gv_tiff_write, true},
    {{".bmp"}, {"BM"}, gv_bmp_read, nullptr, nullptr, false},
    {{".jpg", ".jpeg"}, {"\xff\xd8"}, gv_jpeg_read, nullptr, nullptr, false},
    {{".pgm", ".ppm"}, {"P5", "P2", "P6", "P3"}, gv_pnm_read, nullptr, gv_pnm_write, false},
    {{".npy"}, {"\x93NUMPY"}, gv_npy_image_read, gv_npy_image_index, gv_npy_image_write, true},
};
static const image_format *const png_format = &formats[0];

struct gv_image_file {
    char *path;
    const image_format *format;
    GArray *pages;
};

static const image_format *format_named(const char *path) {
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < G_N_ELEMENTS(formats); i++)
        for (const char *const *known = formats[i].endings; *known; known++)
            if (g_ascii_strcasecmp(ending, *known) == 0)
                return &formats[i];
    return nullptr;
}

bool gv_image_file_named(const char *path) {
    return format_named(path) != nullptr;
}

static const image_format *format_inside(const gv_codec_input *input) {
    char start[8] = "";
    if (pread(fileno(input->stream), start, sizeof start - 1, 0) < 0)
        return nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        for (const char *const *signature = formats[i].signatures; *signature; signature++)
            if (g_str_has_prefix(start, *signature))
                return &formats[i];
    return nullptr;
}

static bool open_input(const char *path, gv_codec_input *input, GError **error) {
    /* Without O_NONBLOCK, a pipe with an image's name would hang the caller. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        gv_file_fail(path, error);
        return false;
    }
    struct stat about;
    bool regular = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode);
    input->stream = regular ? fdopen(descriptor, "rb") : nullptr;
    if (!input->stream) {
        close(descriptor);
        return gv_fail(error, GV_ERROR_IO, "%s: not an ordinary file", path);
    }
    input->size = (size_t)about.st_size;
    return true;
}

static bool index_pages(gv_image_file *file, const gv_codec_input *input, GError **error) {
    file->format = format_inside(input);
    if (!file->format)
        return gv_fail(error, GV_ERROR_IO, "%s",
                       input->size ? "not a TIFF, PNG, BMP, JPEG, PGM or .npy image" : "the file is empty");
    if (!file->format->index)
        g_array_set_size(file->pages, 1);
    else if (!file->format->index(input, file->pages, error))
        return false;
    return file->pages->len > 0 || gv_fail(error, GV_ERROR_IO, "the file holds no image");
}

gv_image_file *gv_image_file_open(const char *path, GError **error) {
    gv_codec_input input = {};
    if (!open_input(path, &input, error))
        return nullptr;
    gv_image_file *file = g_new0(gv_image_file, 1);
    file->path = g_strdup(path);
    file->pages = g_array_new(false, true, sizeof(uint64_t));
    if (!index_pages(file, &input, error)) {
        g_prefix_error(error, "%s: ", path);
        g_clear_pointer(&file, gv_image_file_free);
    }
    fclose(input.stream);
    return file;
}

void gv_image_file_free(gv_image_file *file) {
    if (!file)
        return;
    g_array_unref(file->pages);
    g_free(file->path);
    g_free(file);
}

int gv_image_file_pages(const gv_image_file *file) {
    return (int)file->pages->len;
}

static bool read_page(const gv_image_file *file, int page, bool header_only, gv_image *image,
                      gv_image_facts *facts, GError **error) {
    *image = (gv_image){};
    *facts = (gv_image_facts){.orientation = GV_UPRIGHT, .taken_ns = GV_UNTIMED};
    if (page < 0 || page >= gv_image_file_pages(file))
        return gv_fail(error, GV_ERROR_INVALID, "%s: there is no page %d", file->path, page + 1);
    gv_codec_input input = {
        .page = g_array_index(file->pages, uint64_t, page), .facts = facts, .header_only = header_only};
    if (!open_input(file->path, &input, error))
        return false;
    char buffer[1 << 16];
    setvbuf(input.stream, buffer, _IOFBF, header_only ? BUFSIZ : sizeof buffer);
    bool read = file->format->read(&input, image, error);
    fclose(input.stream);
    if (read && !header_only)
        gv_codec_collapse_grey(image);
    if (read && (header_only || gv_image_orient(image, facts->orientation, error)))
        return true;
    g_clear_pointer(&image->data, g_free);
    if (gv_image_file_pages(file) > 1)
        g_prefix_error(error, "page %d: ", page + 1);
    g_prefix_error(error, "%s: ", file->path);
    return false;
}

bool gv_image_file_read_page(const gv_image_file *file, int page, gv_image *image, GError **error) {
    return read_page(file, page, false, image, &(gv_image_facts){}, error);
}

bool gv_image_file_describe(const gv_image_file *file, int page, gv_image_facts *facts, GError **error) {
    gv_image blank;
    if (!read_page(file, page, true, &blank, facts, error))
        return false;
    g_free(blank.data);
    bool transposed = gv_orientation_transposes(facts->orientation);
    facts->width = transposed ? blank.layout.height : blank.layout.width;
    facts->height = transposed ? blank.layout.width : blank.layout.height;
    return true;
}

bool gv_image_file_read(const char *path, int page, gv_image *image, GError **error) {
    *image = (gv_image){};
    gv_image_file *file = gv_image_file_open(path, error);
    bool read = file && gv_image_file_read_page(file, page, image, error);
    gv_image_file_free(file);
    return read;
}

static bool check_writable(const image_format *format, const gv_image_layout *layout, GError **error) {
    if (layout->packing != GV_PACKING_PLAIN ||
        (layout->colour != GV_COLOUR_MONO && layout->colour != GV_COLOUR_RGB))
        return gv_fail(error, GV_ERROR_INVALID, "only unpacked monochrome and RGB images can be written");
    if (!format->any_type && layout->dtype != GV_U8 && layout->dtype != GV_U16)
        return gv_fail(error, GV_ERROR_INVALID, "a %s file cannot hold samples of type %s; use .tif",
                       format->endings[0], gv_dtype_word(layout->dtype));
    return true;
}

bool gv_image_file_write(const char *path, const gv_image *image, GError **error) {
    const image_format *format = format_named(path);
    if (!format || !format->write)
        return gv_fail(error, GV_ERROR_INVALID, "%s: the name must end in .png, .tif, .tiff, .pgm or .npy",
                       path);
    return check_writable(format, &image->layout, error) &&
           gv_file_replace(path, format->write, image, error);
}

GBytes *gv_image_encode_png(const gv_image *image, GError **error) {
    if (!check_writable(png_format, &image->layout, error))
        return nullptr;
    char *content = nullptr;
    size_t size = 0;
    FILE *stream = open_memstream(&content, &size);
    if (!stream) {
        gv_error_set(error, GV_ERROR_MEMORY, "out of memory");
        return nullptr;
    }
    bool written = gv_png_write(stream, image, error);
    fclose(stream);
    if (written)
        return g_bytes_new_with_free_func(content, size, free, content);
    free(content);
    return nullptr;
}
