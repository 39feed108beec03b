/* The orientation tag of EXIF and TIFF, from 1 (upright) to 8: how to turn the stored pixels to show them.
 * Any thread. */
#pragma once

#include "base/error.h"
#include "base/image.h"

enum { GV_UPRIGHT = 1, GV_LAST_ORIENTATION = 8 };

/* Whether width and height change places. */
static inline bool gv_orientation_transposes(int orientation) {
    return orientation >= 5;
}

/* The orientation that undoes this one. */
static inline int gv_orientation_inverse(int orientation) {
    return orientation == 6 ? 8 : orientation == 8 ? 6 : orientation;
}

/* Turns a plain image whose data came from g_malloc. After a failure it is as it was. */
bool gv_image_orient(gv_image *image, int orientation, GError **error);
