/* The true deformation of the simulated specimen in one frame. Plain values; any thread. */
#pragma once

#include "base/attributes.h"

/* A point at (X, Y) from the centre of the unloaded specimen is stretched to
 * (X + exx X + neck w tanh(X / w), Y + eyy Y), with w the neck's width, then turned, then shifted. */
typedef struct {
    double centre_x, centre_y;
    double exx, eyy;
    double neck, neck_width;
    double angle; /* radians, clockwise on screen */
    double shift_x, shift_y;
} gv_pose;

typedef struct {
    double x, y;
} gv_position;

/* Where the point that lies at this pixel when unloaded is seen, and the inverse. */
gv_position gv_pose_apply(const gv_pose *pose, gv_position unloaded);
gv_position gv_pose_invert(const gv_pose *pose, gv_position seen);

/* Adds the group `truth`: the motion since the reference, at the image's centre: x, y, u, v, the gradients
 * dudx, dudy, dvdx and dvdy, and the Green strains exx, eyy and exy. Without necking the gradients hold
 * everywhere.
 */
void gv_pose_truth(const gv_pose *reference, const gv_pose *now, gv_attributes *attributes);
