/* A libtiff handle that keeps its complaints to itself. The caller ends it with TIFFCleanup, which leaves the
 * stream open. One thread at a time. */
#pragma once

#include "formats/codec/codec.h"

#include <tiffio.h>

enum { GV_TIFF_MAX_BLOCK_BYTES = 1 << 30 };

typedef struct {
    TIFF *tiff;
    char failure[200]; /* libtiff's first complaint */
    gv_codec_input input;
    uint64_t position;
} gv_tiff_file;

/* Opens the file at the page whose offset is input->page, or at its first for 0. */
bool gv_tiff_open(gv_tiff_file *file, const gv_codec_input *input, GError **error);
bool gv_tiff_create(gv_tiff_file *file, FILE *stream, GError **error);

/* Reports the file as damaged, and is false. */
bool gv_tiff_fail(const gv_tiff_file *file, GError **error);
