/* The elliptical spots of a picture. Any thread. */
#pragma once

#include "stereo/calibrate/picture.h"

typedef struct {
    gv_pixel centre;
    double xx, xy, yy; /* the matrix S of its outline, dᵀ S⁻¹ d = 1 */
    double area;
    bool ring;
} gv_blob;

/* A new array of the dark ones, or the light ones, that lie wholly in the picture. */
GArray *gv_find_blobs(const gv_picture *picture, bool dark);

/* Centres it on its edge, whatever the light does across it. False if the edge is cut or blemished. */
bool gv_centre_blob(const gv_picture *picture, gv_blob *blob);
