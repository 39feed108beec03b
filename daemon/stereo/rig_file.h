/* Calibration files: our rig.json, and those of OpenCV, VIC-3D, DICe, MatchID and pyvale, told apart by their
 * content. Any thread. */
#pragma once

#include "schema/settings.h"
#include "stereo/rig.h"

/* Refuses, with GV_ERROR_INVALID and the file's name, all but one whole camera or a whole rig of two. */
bool gv_rig_read(const char *path, gv_rig *rig, GError **error);

/* A new object with the members of rig.json. */
cJSON *gv_rig_to_json(const gv_rig *rig);

/* Takes the settings, which may be NULL, and gives them back with the camera of any lens.file in
 * lens.camera_matrix and lens.distortion, which is how recordings carry it. */
gv_settings *gv_lens_file_apply(gv_settings *settings, GError **error);
