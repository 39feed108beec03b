/* From a target's marks in several poses to a rig, with what is known of its errors. Any thread. */
#pragma once

#include "base/error.h"
#include "stereo/calibrate/bundle.h"
#include "stereo/calibrate/target.h"

enum { GV_LEAST_POSES = 3, GV_MOST_POSES = 300 };

/* One pose of the target. */
typedef struct {
    GArray *marks[2];    /* gv_mark, for each camera */
    const char *dropped; /* static: why it is not used; or NULL. The fit may set it. */
    double rms[2];       /* set by the fit, in pixels */
} gv_shot;

typedef struct {
    /* Given. The rig needs its count and sizes. */
    gv_rig rig;
    gv_shot *shots;
    int shot_count;
    double pitch;
    bool refines; /* the marks have the same numbers in every pose, so their places can be fitted */

    double rms, rms_unrefined; /* in pixels */
    double target_error;       /* the marks' root-mean-square distance from a perfect grid, in mm */
    double deviations[GV_FIT_RIG], baseline_deviation, angle_deviation; /* in pixels, mm and degrees */
} gv_calibration;

/* Refuses, with GV_ERROR_INVALID, poses that cannot fix the rig. */
bool gv_calibrate(gv_calibration *calibration, GError **error);

/* For that: a first guess at the bundle's rig and poses. It drops a pair that no rig like the others' can
 * have seen. */
bool gv_calibration_start(gv_calibration *calibration, gv_bundle *bundle, GError **error);

#define GV_TILT_ADVICE "tilt the target by 15 to 30 degrees about both of its axes, and let it fill the view"
