/* What `gpuvisiond calibrate` says of its fit. Main thread. */
#pragma once

#include "base/json.h"
#include "stereo/calibrate/calibration.h"

/* Prints the figures, warns of weak ones, and gives a new rig.json with them all. `paths` has two for each
 * shot. */
cJSON *gv_calibration_report(const gv_calibration *calibration, const char *const *paths, const char *target);
