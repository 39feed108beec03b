/* The lens.* settings as the camera model that correlation takes. Any thread. */
#pragma once

#include "compute/dic/params.h"
#include "schema/settings.h"

enum { GV_LENS_COEFFICIENTS = 12 };

/* Reads a flat list, or the one row or column that OpenCV's calibration returns. */
bool gv_lens_coefficients(const cJSON *list, double coefficients[GV_LENS_COEFFICIENTS], GError **error);

/* The lens is enabled when both the matrix and the coefficients are set. */
void gv_lens_from_settings(const gv_settings *settings, gv_lens *lens);
