/* Images as arrays: [height, width], or [height, width, 3] for RGB. Any thread. */
#pragma once

#include "base/error.h"
#include "base/image.h"

#include <stdint.h>

G_BEGIN_DECLS

/* The `colour` of a `frame` header, in the order of gv_colour and ending with NULL. */
extern const char *const gv_colour_names[];

/* Refuses an empty image and one past the limits. */
bool gv_image_check_size(uint64_t width, uint64_t height, GError **error);

/* The samples that make one pixel: 3 for RGB and BGR, else 1. */
int gv_layout_samples(const gv_image_layout *layout);

/* A plain, unpadded layout of 1 or 3 (RGB) samples a pixel. */
gv_image_layout gv_layout_plain(int width, int height, gv_dtype dtype, int samples);

/* Refuses an array that is no image. */
bool gv_layout_from_array(const gv_array *array, gv_image_layout *layout, GError **error);

/* The arrays of a message that hold each camera's image. */
static inline const char *gv_view_name(int view) {
    return view ? "image_1" : "image";
}

/* The layout of the image, or of the pair, that a message's arrays hold. Refuses two that differ. */
bool gv_layout_from_arrays(const gv_array_list *arrays, gv_image_layout *layout, GError **error);

/* Copies that image or pair into one run of bytes. */
void gv_image_gather(const gv_array_list *arrays, void *to);

G_END_DECLS
