/* What a Photron header says of its frames: the text of a .cih file, or the XML within a .cihx. Any thread.
 */
#pragma once

#include "base/error.h"

/* NaN where it is silent. */
typedef struct {
    double width, height, bits, frames;
    double rate, step; /* every step-th frame was saved */
} gv_photron_header;

bool gv_photron_header_read(const char *path, gv_photron_header *header, GError **error);
