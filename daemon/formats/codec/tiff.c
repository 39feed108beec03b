/* TIFF through libtiff: strips or tiles, interleaved or planar, in any compression that the library has. */
#include "formats/codec/exif.h"
#include "formats/codec/tiff_file.h"

#include <string.h>

typedef struct {
    uint32_t width, height;
    uint32_t block_width, block_height; /* of a tile or strip */
    uint16_t bits, samples, format, photometric, planar;
} tiff_page;

static const struct {
    uint16_t format;
    gv_dtype dtype;
} sample_types[] = {
    {SAMPLEFORMAT_UINT, GV_U8},    {SAMPLEFORMAT_UINT, GV_U16},   {SAMPLEFORMAT_UINT, GV_U32},
    {SAMPLEFORMAT_UINT, GV_U64},   {SAMPLEFORMAT_INT, GV_I8},     {SAMPLEFORMAT_INT, GV_I16},
    {SAMPLEFORMAT_INT, GV_I32},    {SAMPLEFORMAT_INT, GV_I64},    {SAMPLEFORMAT_IEEEFP, GV_F16},
    {SAMPLEFORMAT_IEEEFP, GV_F32}, {SAMPLEFORMAT_IEEEFP, GV_F64},
};

/* ImageJ saves a stack of over 4 GB as one page followed by bare pixels, which would pass for a single image.
 */
static bool hides_images(TIFF *tiff, size_t file_size) {
    const char *text = nullptr;
    if (!TIFFLastDirectory(tiff) || !TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) ||
        !g_str_has_prefix(text, "ImageJ="))
        return false;
    const char *count = strstr(text, "\nimages=");
    return count && g_ascii_strtoull(count + strlen("\nimages="), nullptr, 10) > 1 &&
           file_size > 2 * TIFFStripSize64(tiff) * TIFFNumberOfStrips(tiff);
}

bool gv_tiff_index(const gv_codec_input *input, GArray *pages, GError **error) {
    gv_tiff_file file;
    if (!gv_tiff_open(&file, input, error))
        return false;
    if (hides_images(file.tiff, input->size)) {
        TIFFCleanup(file.tiff);
        return gv_fail(error, GV_ERROR_IO,
                       "this ImageJ stack has no list of pages; save it as an image sequence");
    }
    for (bool more = true; more;) {
        uint32_t kind = 0;
        uint64_t offset = TIFFCurrentDirOffset(file.tiff);
        TIFFGetField(file.tiff, TIFFTAG_SUBFILETYPE, &kind);
        bool last = TIFFLastDirectory(file.tiff);
        if (!(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) || (last && pages->len == 0))
            g_array_append_val(pages, offset);
        more = !last && TIFFReadDirectory(file.tiff);
        /* A broken chain counts as one more page, which cannot be read, so that the loss is reported. */
        if (!last && !more)
            g_array_append_vals(pages, &(uint64_t){input->size}, 1);
    }
    TIFFCleanup(file.tiff);
    return true;
}

static tiff_page describe_page(TIFF *tiff) {
    tiff_page page = {.photometric = PHOTOMETRIC_MINISBLACK};
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page.height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &page.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &page.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &page.format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &page.planar);
    if (page.photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        page.photometric = PHOTOMETRIC_RGB;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page.block_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &page.block_height);
    } else {
        page.block_width = page.width;
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &page.block_height);
        page.block_height = MIN(page.block_height, page.height);
    }
    return page;
}

static bool allocate(const tiff_page *page, gv_image *image, GError **error) {
    int samples = page->photometric == PHOTOMETRIC_RGB ? 3 : 1;
    bool narrow = page->format == SAMPLEFORMAT_UINT && page->bits < 16;
    size_t stored_bits = narrow ? (page->bits + 7) / 8 * 8 : page->bits;
    bool known = page->photometric == PHOTOMETRIC_MINISBLACK || page->photometric == PHOTOMETRIC_RGB ||
                 (page->photometric == PHOTOMETRIC_MINISWHITE && page->format == SAMPLEFORMAT_UINT) ||
                 (page->photometric == PHOTOMETRIC_PALETTE && stored_bits == 8);
    known = known && page->samples >= samples && page->block_width > 0 && page->block_height > 0;
    for (size_t i = 0; known && i < G_N_ELEMENTS(sample_types); i++)
        if (sample_types[i].format == page->format && 8 * gv_dtype_size(sample_types[i].dtype) == stored_bits)
            return gv_codec_allocate(image, page->width, page->height, sample_types[i].dtype, samples, error);
    return gv_fail(
        error, GV_ERROR_IO,
        "a TIFF with %d samples of %d bits in colour model %d is not supported; use grey, RGB or palette",
        page->samples, page->bits, page->photometric);
}

/* Copies one channel of `count` pixels from a decoded row. */
static void copy_channel(const uint8_t *from, size_t first, size_t from_step, uint8_t *to, size_t to_step,
                         size_t count, unsigned bits) {
    size_t element = (bits + 7) / 8;
    for (size_t i = 0; i < count; i++, to += to_step * element) {
        size_t index = first + i * from_step;
        if (bits % 8 == 0)
            memcpy(to, from + index * element, element);
        else
            memcpy(to, &(uint16_t){(uint16_t)gv_codec_packed_sample(from, index, bits)}, element);
    }
}

static bool read_block(TIFF *tiff, const tiff_page *page, uint32_t x, uint32_t y, int plane, uint8_t *block,
                       gv_image *image) {
    bool tiled = TIFFIsTiled(tiff);
    bool planar = page->planar == PLANARCONFIG_SEPARATE;
    size_t rows = MIN(page->block_height, page->height - y);
    size_t columns = MIN(page->block_width, page->width - x);
    size_t stored = planar ? 1 : page->samples;
    size_t kept = gv_layout_samples(&image->layout);
    size_t element = gv_dtype_size(image->layout.dtype);
    size_t row_bytes = (page->block_width * stored * page->bits + 7) / 8;
    bool as_kept = stored == kept && page->bits % 8 == 0;
    bool in_place = as_kept && !tiled;

    tmsize_t got =
        tiled ? TIFFReadTile(tiff, block, x, y, 0, plane)
              : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane),
                                     in_place ? gv_codec_row(image, y) : block, (tmsize_t)(rows * row_bytes));
    if (got < (tmsize_t)(rows * row_bytes))
        return false;
    for (size_t row = 0; row < rows && !in_place; row++) {
        const uint8_t *from = block + row * row_bytes;
        uint8_t *to = gv_codec_row(image, y + row) + (x * kept + plane) * element;
        if (as_kept)
            memcpy(to, from, columns * kept * element);
        for (size_t channel = 0; !as_kept && channel < MIN(stored, kept); channel++)
            copy_channel(from, channel, stored, to + channel * element, kept, columns, page->bits);
    }
    return true;
}

static bool read_samples(gv_tiff_file *file, const tiff_page *page, gv_image *image, GError **error) {
    tmsize_t block_bytes = TIFFIsTiled(file->tiff) ? TIFFTileSize(file->tiff) : TIFFStripSize(file->tiff);
    g_autofree uint8_t *block =
        block_bytes > 0 && block_bytes <= GV_TIFF_MAX_BLOCK_BYTES ? g_try_malloc(block_bytes) : nullptr;
    if (!block)
        return gv_fail(error, GV_ERROR_LIMIT, "the TIFF's strips or tiles are too large");
    int planes = page->planar == PLANARCONFIG_SEPARATE ? gv_layout_samples(&image->layout) : 1;
    for (int plane = 0; plane < planes; plane++)
        for (uint64_t y = 0; y < page->height; y += page->block_height)
            for (uint64_t x = 0; x < page->width; x += page->block_width)
                if (!read_block(file->tiff, page, x, y, plane, block, image))
                    return gv_tiff_fail(file, error);
    return true;
}

static bool apply_palette(gv_tiff_file *file, unsigned bits, gv_image *image, GError **error) {
    uint16_t *maps[3];
    if (!TIFFGetField(file->tiff, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]))
        return gv_tiff_fail(file, error);
    /* Entries have 16 bits, but some programs write 8-bit values into them. */
    unsigned all = 0;
    for (unsigned i = 0; i < 3U << bits; i++)
        all |= maps[i % 3][i / 3];
    gv_palette palette = {};
    for (unsigned i = 0; i < 3U << bits; i++)
        palette.rgb[i / 3][i % 3] = (uint8_t)(maps[i % 3][i / 3] >> (all > UINT8_MAX ? 8 : 0));
    return gv_codec_apply_palette(image, &palette, error);
}

static void invert(gv_image *image, unsigned bits) {
    size_t element = gv_dtype_size(image->layout.dtype);
    uint64_t white = UINT64_MAX >> (64 - bits);
    uint8_t *bytes = image->data;
    for (size_t i = 0, count = gv_layout_bytes(&image->layout); i < count; i++)
        bytes[i] ^= (uint8_t)(white >> 8 * (i & (element - 1)));
}

static const char *text_of(TIFF *tiff, uint32_t tag) {
    const char *text = nullptr;
    return TIFFGetField(tiff, tag, &text) ? text : nullptr;
}

/* It leaves the page for the EXIF directory, so no pixels can be read afterwards. */
static void read_time(TIFF *tiff, gv_image_facts *facts) {
    uint64_t exif = 0;
    gv_exif_note_time(text_of(tiff, TIFFTAG_DATETIME), nullptr, nullptr, facts);
    if (TIFFGetField(tiff, TIFFTAG_EXIFIFD, &exif) && TIFFReadEXIFDirectory(tiff, exif))
        gv_exif_note_time(text_of(tiff, EXIFTAG_DATETIMEORIGINAL), text_of(tiff, EXIFTAG_SUBSECTIMEORIGINAL),
                          text_of(tiff, EXIFTAG_OFFSETTIMEORIGINAL), facts);
}

static bool read_page(gv_tiff_file *file, gv_image *image, GError **error) {
    tiff_page page = describe_page(file->tiff);
    uint16_t orientation = 0;
    TIFFGetField(file->tiff, TIFFTAG_ORIENTATION, &orientation);
    gv_exif_note_orientation(orientation, file->input.facts);
    if (!allocate(&page, image, error))
        return false;
    if (file->input.header_only) {
        read_time(file->tiff, file->input.facts);
        return true;
    }
    if (!read_samples(file, &page, image, error))
        return false;
    if (page.photometric == PHOTOMETRIC_PALETTE)
        return apply_palette(file, page.bits, image, error);
    if (page.photometric == PHOTOMETRIC_MINISWHITE)
        invert(image, page.bits);
    image->layout.bits = page.bits % 8 ? page.bits : 0;
    return true;
}

bool gv_tiff_read(const gv_codec_input *input, gv_image *image, GError **error) {
    gv_tiff_file file;
    if (!gv_tiff_open(&file, input, error))
        return false;
    bool read = read_page(&file, image, error);
    TIFFCleanup(file.tiff);
    return read;
}

bool gv_tiff_write(FILE *stream, const void *subject, GError **error) {
    const gv_image *image = subject;
    const gv_image_layout *layout = &image->layout;
    gv_tiff_file file;
    if (!gv_tiff_create(&file, stream, error))
        return false;
    TIFFSetField(file.tiff, TIFFTAG_IMAGEWIDTH, layout->width);
    TIFFSetField(file.tiff, TIFFTAG_IMAGELENGTH, layout->height);
    TIFFSetField(file.tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)gv_dtype_size(layout->dtype));
    TIFFSetField(file.tiff, TIFFTAG_SAMPLESPERPIXEL, gv_layout_samples(layout));
    TIFFSetField(file.tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(file.tiff, TIFFTAG_PHOTOMETRIC,
                 layout->colour == GV_COLOUR_RGB ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(file.tiff, TIFFTAG_ROWSPERSTRIP, 64);
    for (size_t i = 0; i < G_N_ELEMENTS(sample_types); i++)
        if (sample_types[i].dtype == layout->dtype)
            TIFFSetField(file.tiff, TIFFTAG_SAMPLEFORMAT, sample_types[i].format);
    bool written = true;
    for (int y = 0; written && y < layout->height; y++)
        written = TIFFWriteScanline(file.tiff, gv_codec_row(image, y), y, 0) == 1;
    written = written && TIFFFlush(file.tiff);
    TIFFCleanup(file.tiff);
    return written || gv_fail(error, GV_ERROR_IO, "%s", file.failure);
}
