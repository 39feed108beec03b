#include "recording/deflater.h"

#include "base/workers.h"

#include <libdeflate.h>
#include <stdint.h>

/* Half of the processors are left to measure. */
enum { MOST_BANDS = 8, LEAST_BAND_BYTES = 256 << 10 };

typedef struct {
    const uint8_t *input;
    size_t input_bytes, output_bytes;
    struct libdeflate_compressor *compressor;
    uint8_t *shuffled, *output;
} band;

struct gv_deflater {
    size_t element_bytes, image_bytes, band_rows, band_bytes, room;
    gv_workers *workers; /* one fewer than the bands, since the caller takes the first */
    int count;
    band bands[MOST_BANDS];
};

/* Shuffling puts all first bytes first, then all second bytes, and so on. */
static void compress_band(void *data, void *context) {
    const gv_deflater *owner = context;
    band *self = data;
    size_t width = owner->element_bytes, bytes = owner->band_bytes;
    size_t elements = self->input_bytes / width;
    const uint8_t *restrict input = self->input;
    bool as_it_is = width == 1 && self->input_bytes == bytes;
    for (size_t byte = 0; !as_it_is && byte < width; byte++) {
        uint8_t *restrict plane = self->shuffled + byte * (bytes / width);
        for (size_t element = 0; element < elements; element++)
            plane[element] = input[element * width + byte];
    }
    self->output_bytes = libdeflate_zlib_compress(self->compressor, as_it_is ? input : self->shuffled, bytes,
                                                  self->output, owner->room);
}

gv_deflater *gv_deflater_new(const gv_array *image) {
    gv_deflater *deflater = g_new0(gv_deflater, 1);
    size_t rows = image->shape[0], threads = CLAMP((g_get_num_processors() + 1) / 2, 2, MOST_BANDS);
    deflater->element_bytes = gv_dtype_size(image->dtype);
    deflater->image_bytes = gv_array_bytes(image);
    size_t wanted = CLAMP(deflater->image_bytes / LEAST_BAND_BYTES, 1, threads);
    deflater->band_rows = (rows + wanted - 1) / wanted;
    deflater->band_bytes = deflater->image_bytes / rows * deflater->band_rows;
    deflater->count = (int)((rows + deflater->band_rows - 1) / deflater->band_rows);
    deflater->room = libdeflate_zlib_compress_bound(nullptr, deflater->band_bytes);
    bool ok = true;
    for (band *each = deflater->bands; each < deflater->bands + deflater->count; each++) {
        *each = (band){.compressor = libdeflate_alloc_compressor(GV_DEFLATE_LEVEL),
                       .shuffled = g_try_malloc0(deflater->band_bytes),
                       .output = g_try_malloc(deflater->room)};
        ok = ok && each->compressor && each->shuffled && each->output;
    }
    deflater->workers =
        ok ? gv_workers_new("gv-deflate", deflater->count - 1, compress_band, deflater, nullptr) : nullptr;
    if (!deflater->workers)
        g_clear_pointer(&deflater, gv_deflater_free);
    return deflater;
}

void gv_deflater_free(gv_deflater *deflater) {
    if (!deflater)
        return;
    gv_workers_free(deflater->workers);
    for (int i = 0; i < deflater->count; i++) {
        libdeflate_free_compressor(deflater->bands[i].compressor);
        g_free(deflater->bands[i].shuffled);
        g_free(deflater->bands[i].output);
    }
    g_free(deflater);
}

size_t gv_deflater_band_rows(const gv_deflater *deflater) {
    return deflater->band_rows;
}

int gv_deflater_run(gv_deflater *deflater, const void *image) {
    for (int i = deflater->count - 1; i >= 0; i--) {
        band *each = &deflater->bands[i];
        each->input = (const uint8_t *)image + i * deflater->band_bytes;
        each->input_bytes = MIN(deflater->band_bytes, deflater->image_bytes - i * deflater->band_bytes);
        if (i > 0)
            gv_workers_add(deflater->workers, each);
    }
    compress_band(deflater->bands, deflater);
    gv_workers_wait(deflater->workers);
    return deflater->count;
}

const void *gv_deflater_band(const gv_deflater *deflater, int index, size_t *bytes) {
    *bytes = deflater->bands[index].output_bytes;
    return deflater->bands[index].output;
}
