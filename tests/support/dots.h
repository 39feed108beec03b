/* Speckle made of round dots, each drawn where an affine transform puts it, so no image is interpolated. */
#pragma once

#include "base/image.h"

typedef struct {
    guint32 seed;  /* of the pattern; the noise also depends on the transform */
    double radius; /* a dot's sigma, in pixels */
    double noise;  /* in 255ths of white */
    double transform[6];
    double split; /* dots right of the middle also move this far right, and the others as far left */
} gv_dots;

/* A turn and a zoom about the middle of such an image, then a shift. */
gv_dots gv_dots_moved(gv_dots dots, const gv_image_layout *layout, double degrees, double zoom, double dx,
                      double dy);

/* Where a point of the unmoved pattern goes. */
void gv_dots_map(const gv_dots *dots, const gv_image_layout *layout, double x, double y, double moved[2]);

/* Fills a plain monochrome image; white is 1 for a floating-point one. */
void gv_dots_draw(const gv_dots *dots, const gv_image *image);
