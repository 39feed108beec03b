/* Calibration files: our rig.json, and those of OpenCV, VIC-3D, DICe, MatchID and pyvale, told apart by their
 * content. Any thread. */
#pragma once

#include "base/json.h"
#include "compute/geometry/rig.h"

/* Refuses, with GV_ERROR_INVALID and the file's name, all but one whole camera or a whole rig of two. */
bool gv_rig_read(const char *path, gv_rig *rig, GError **error);

/* The same for a file's text, with no name in the error. */
bool gv_rig_parse(const char *text, gv_rig *rig, GError **error);

/* A new object with the members of rig.json. */
cJSON *gv_rig_to_json(const gv_rig *rig);
