/* Finding a calibration target's marks in a picture. Any thread. */
#pragma once

#include "stereo/calibrate/picture.h"

/* A chessboard's inner corners, each way. */
enum { GV_LEAST_CORNERS = 3, GV_MOST_CORNERS = 60 };

/* Seen from the front, j turns from i as the image's y does from its x. */
typedef struct {
    gv_pixel at;
    int i, j;   /* its place on the target, in pitches */
    int source; /* the candidate that it was */
} gv_mark;

/* A new array of gv_mark, or NULL. The ring in the corner of the three is at (0, 0). */
GArray *gv_find_dots(const gv_picture *picture);

/* The same for all the inner corners of a chessboard. A board looks alike from several sides, so it is
 * numbered as nearly as can be like `like`, unless that is NULL. */
GArray *gv_find_chessboard(const gv_picture *picture, int columns, int rows, const GArray *like);

/* For those two: numbers the candidates, gv_pixel each, that can be reached from the seed in steps like
 * these. */
GArray *gv_grow_lattice(const GArray *candidates, int seed, gv_pixel step_i, gv_pixel step_j);

static inline gv_pixel gv_pixel_from(gv_pixel from, gv_pixel to) {
    return (gv_pixel){to.x - from.x, to.y - from.y};
}

static inline double gv_pixel_length(gv_pixel a) {
    return sqrt(a.x * a.x + a.y * a.y);
}

static inline double gv_pixel_cross(gv_pixel a, gv_pixel b) {
    return a.x * b.y - a.y * b.x;
}

static inline double gv_pixel_dot(gv_pixel a, gv_pixel b) {
    return a.x * b.x + a.y * b.y;
}
