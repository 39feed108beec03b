/* Bundle adjustment: the cameras, the target's poses and its marks' own places, all fitted together. */
#pragma once

#include "compute/geometry/rig.h"

/* A camera's unknowns, whose last five are its distortion. The rig's follow those of both cameras. */
enum { GV_FIT_FX, GV_FIT_FY, GV_FIT_CX, GV_FIT_CY, GV_FIT_DISTORTION, GV_FIT_CAMERA = GV_FIT_DISTORTION + 5 };
enum { GV_FIT_TURN = 2 * GV_FIT_CAMERA, GV_FIT_SHIFT = GV_FIT_TURN + 3, GV_FIT_RIG = GV_FIT_SHIFT + 3 };

typedef struct {
    int pose, camera, point;
    gv_pixel at;
} gv_observation;

typedef struct {
    gv_rig rig;
    int pose_count, point_count;
    gv_rigid *poses;          /* from the target's frame to camera 0's */
    gv_vec *points, *nominal; /* on the target */
    GArray *observations;     /* gv_observation */
    unsigned terms;           /* bit k: the distortion's coefficient k is fitted */
    double noise;             /* of an observation's x or y, in pixels */
    double tolerance;         /* of a point's x, y or z about its nominal place, in mm; 0 holds it there */
} gv_bundle;

/* From where the point is predicted to where it was seen. */
gv_pixel gv_bundle_miss(const gv_bundle *bundle, const gv_observation *observation);

/* Gives the least sum of squares, in which far misses count for less. */
double gv_bundle_adjust(gv_bundle *bundle);

/* The covariance of the cameras' and the rig's unknowns. False if the observations do not fix them. */
bool gv_bundle_covariance(const gv_bundle *bundle, double covariance[GV_FIT_RIG][GV_FIT_RIG]);
