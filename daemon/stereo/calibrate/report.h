/* What is said of a fit. Any thread. */
#pragma once

#include "base/json.h"
#include "stereo/calibrate/calibration.h"

/* Gives a new rig.json with all the figures, appends them to `text` as lines, and warns of weak ones. `paths`
 * has two for each shot. */
cJSON *gv_calibration_report(const gv_calibration *calibration, const char *const *paths, const char *target,
                             GString *text);
