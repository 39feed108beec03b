/* What correlation can be asked to do. Plain values: whoever is given them copies what it keeps. */
#pragma once

#include "base/image.h"

#include <stdint.h>

enum {
    GV_MAX_POINTS = 1 << 24,
    GV_MAX_SECTORS = 4096,
    GV_MAX_GAUGES = 256,
    GV_MIN_SUBSET = 5,
    GV_MAX_SUBSET = 255,
    GV_AUTO = -1, /* for a subset or a smoothing */
    GV_USUAL_SUBSET = 31,
    GV_MOST_GROWN = 127,
    GV_MAX_PYRAMID_LEVEL = 6,
    GV_MAX_STRAIN_WINDOW = 51,
};

typedef enum {
    GV_MODEL_AFFINE,
    GV_MODEL_U,
    GV_MODEL_TRANSLATION,
    GV_MODEL_RIGID,
    GV_MODEL_QUADRATIC,
    GV_MODEL_AUTO /* affine, and quadratic where the field curves; no kernel sees this value */
} gv_model;

typedef enum { GV_BSPLINE3, GV_BSPLINE5, GV_BICUBIC, GV_BILINEAR, GV_NEAREST } gv_interpolation;

typedef enum { GV_REFERENCE_AUTO, GV_REFERENCE_FIRST, GV_REFERENCE_PREVIOUS } gv_reference_policy;

typedef enum { GV_LAGRANGIAN, GV_STRICT_LAGRANGIAN, GV_EULERIAN } gv_description;

typedef enum { GV_START_PREDICTED, GV_START_ZERO, GV_START_GIVEN } gv_start;

typedef enum {
    GV_STRAIN_GREEN,
    GV_STRAIN_ENGINEERING,
    GV_STRAIN_HENCKY,
    GV_STRAIN_ALMANSI
} gv_strain_measure;

/* Arrays that a field carries only on request. */
typedef enum {
    GV_OUTPUT_WARP = 1 << 0, /* ux, uy, vx, vy, and the six second derivatives of the quadratic model */
    GV_OUTPUT_ROTATION = 1 << 1,
    GV_OUTPUT_RESIDUAL = 1 << 2,
    GV_OUTPUT_ITERATIONS = 1 << 3,
    GV_OUTPUT_PIXELS = 1 << 4,
    GV_OUTPUT_SUBSET = 1 << 5, /* subset, order and cut */
} gv_output;

typedef struct {
    float x, y;
} gv_point;

typedef struct {
    const gv_point *vertices;
    int count;
} gv_polygon;

typedef struct {
    int x, y, width, height;
} gv_rectangle;

/* OpenCV's camera model. With it, displacements, lengths and strains are those of an ideal pinhole camera. */
typedef struct {
    bool enabled;
    double fx, fy, cx, cy;
    double coefficients[12]; /* k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4; 0 where not given */
} gv_lens;

/* How one subset or sector is matched. Shared by the field and the gauges. */
typedef struct {
    int subset;
    gv_model model;
    gv_interpolation interpolation;
    float smoothing; /* sigma in pixels, up to 3 */
    int max_iterations;
    float tolerance; /* pixels */
    float min_zncc;
    int pyramid_first; /* the coarsest level of a cold start; negative to choose from the image size */
    int pyramid_last;  /* the finest level that a cold start searches, before the full-size solve */
    int pyramid_stride;
    gv_reference_policy reference;
    gv_start start;
    gv_point given; /* the displacement that GV_START_GIVEN starts from */
    gv_lens lens;
} gv_solver_params;

#define GV_USUAL_TOLERANCE 0.001F

#define GV_SOLVER_DEFAULTS                                                                                   \
    {.subset = GV_AUTO,                                                                                      \
     .model = GV_MODEL_AUTO,                                                                                 \
     .smoothing = GV_AUTO,                                                                                   \
     .max_iterations = 30,                                                                                   \
     .tolerance = GV_USUAL_TOLERANCE,                                                                        \
     .min_zncc = 0.8F,                                                                                       \
     .pyramid_first = -1,                                                                                    \
     .pyramid_last = 0,                                                                                      \
     .pyramid_stride = 1}

/* The size that subsets start from, and by which the grid is laid. */
static inline int gv_usual_subset(const gv_solver_params *params) {
    return params->subset == GV_AUTO ? GV_USUAL_SUBSET : params->subset;
}

/* The specimen in the reference: what lies in the rectangle, in any polygon, in no hole and on the mask. */
typedef struct {
    gv_rectangle rectangle; /* width 0 for the whole image */
    const gv_polygon *polygons, *holes;
    int polygon_count, hole_count;
    const gv_image *mask; /* NULL, or monochrome 8-bit, the frame's size; non-zero is specimen */
} gv_region;

typedef enum { GV_SECTORS_RECTANGLE, GV_SECTORS_ANNULUS, GV_SECTORS_OUTLINE } gv_sector_shape;

/* One or more sectors, each fitted as a whole. They are cut by the region. */
typedef struct {
    gv_sector_shape shape;
    gv_rectangle rectangle;
    gv_point centre; /* of the annulus */
    float inner_radius, outer_radius;
    int split[2]; /* columns and rows, or rings and wedges */
    gv_polygon outline;
} gv_sector_group;

typedef struct {
    gv_solver_params solver;
    int step;
    gv_description description;
    gv_region region;
    const gv_sector_group *sectors;
    int sector_group_count;
    unsigned outputs; /* gv_output flags */
    bool strain;
    int strain_window;
    gv_strain_measure strain_measure;
} gv_field_params;

typedef struct {
    const char *name;
    gv_point from, to;
} gv_gauge;
