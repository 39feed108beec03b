/* Calibrations in the settings, which is how a recording and a saved state carry them. Any thread. */
#pragma once

#include "compute/geometry/rig.h"
#include "schema/settings.h"

/* Takes the settings, which may be NULL, and gives them back with the camera of any lens.file in
 * lens.camera_matrix and lens.distortion, and the rig of any stereo.calibration in stereo.rig. */
gv_settings *gv_calibration_files_apply(gv_settings *settings, GError **error);

bool gv_settings_hold_rig(const gv_settings *settings);

/* For settings that hold one. Refuses all but a whole rig of two cameras. */
bool gv_rig_from_settings(const gv_settings *settings, gv_rig *rig, GError **error);

/* A new text that names the rig in a message. */
char *gv_rig_name(const gv_settings *settings);
