/* One or two calibrated cameras, in OpenCV's convention and in millimetres. Plain values. Any thread. */
#pragma once

#include "compute/dic/params.h"
#include "stereo/space.h"

/* Places in a lens's coefficients. */
enum { GV_K1, GV_K2, GV_P1, GV_P2, GV_K3, GV_K4, GV_K5, GV_K6, GV_S1, GV_S2, GV_S3, GV_S4 };

typedef struct {
    double x, y;
} gv_pixel;

typedef struct {
    gv_lens lens;
    double skew;
    int width, height; /* 0 where unknown */
} gv_rig_camera;

typedef struct {
    int count;
    gv_rig_camera cameras[2];
    gv_rigid motion; /* from camera 0's frame to camera 1's */
} gv_rig;

/* Where a point of the camera's own frame is seen. */
gv_pixel gv_rig_project(const gv_rig_camera *camera, gv_vec point);

/* The point at z = 1 that is seen there; NaN where the lens model has none. */
gv_vec gv_rig_ray(const gv_rig_camera *camera, gv_pixel pixel);

typedef struct {
    gv_vec point;    /* in camera 0's frame, halfway between the rays */
    double epipolar; /* the signed distance, in camera 1's pixels, from the line of camera 0's ray */
    bool in_front;   /* of both cameras */
} gv_sighting;

gv_sighting gv_rig_triangulate(const gv_rig *rig, gv_pixel first, gv_pixel second);

/* The variance of a triangulated point along each row of `axes`, from that of each camera's match. */
gv_vec gv_rig_variance(const gv_rig *rig, gv_vec point, double first_px2, double second_px2,
                       const gv_mat *axes);
