/* A frame as eight-bit grey, small enough to draw on. Any thread. */
#pragma once

#include "base/image.h"

#include <stdint.h>

typedef struct {
    int width, height;
    int reduction; /* pixels of the frame to one of these, each way */
    uint8_t grey[];
} gv_backdrop;

/* Stretches the frame's own range of values to black and white. The caller frees the result with g_free. */
gv_backdrop *gv_backdrop_new(const gv_image *image);
