/* A frame as clients get it: unpacked samples in unpadded rows, [height, width] or [height, width, 3] in the
 * source's own channel order. A Bayer mosaic stays a mosaic. */
#pragma once

#include "compute/frame.h"

/* The array named `image`, without data. */
gv_array gv_unpacked_shape(const gv_image_layout *layout);

/* Of that array; for a pair, of two. */
size_t gv_unpacked_bytes(const gv_image_layout *layout);

/* Whether the source's buffer, in memory of this kind, can be handed on as it is. */
bool gv_unpacked_is_direct(const gv_image_layout *layout, gv_memory_kind kind);

/* Otherwise fills `rows` from the image or from its staged frame. */
bool gv_unpacked_fill(gv_queue *queue, const gv_image *image, const gv_frame *frame, void *rows,
                      GError **error);

/* "mono", "rgb", "bgr", "bayer_rg", ...: what the unpacked image holds. */
const char *gv_unpacked_colour(const gv_image_layout *layout);
