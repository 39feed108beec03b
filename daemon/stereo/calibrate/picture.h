/* An image as grey values, for finding a target in. Any thread. */
#pragma once

#include "base/image.h"
#include "compute/geometry/rig.h"

typedef struct {
    int width, height;
    float *values;
} gv_picture;

/* From a plain mono or RGB image without padding. */
gv_picture gv_picture_of(const gv_image *image);

/* Each pixel is the mean of a square of this side. */
gv_picture gv_picture_shrunk(const gv_picture *picture, int side);
gv_picture gv_picture_blurred(const gv_picture *picture, double sigma);

void gv_picture_clear(gv_picture *picture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_picture, gv_picture_clear)

/* Bilinear; NaN outside. */
double gv_picture_at(const gv_picture *picture, double x, double y);
