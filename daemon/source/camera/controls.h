/* Exposure, gain and rate, under whichever names a camera has them. One thread at a time for each camera. */
#pragma once

#include "base/error.h"

#include <arv.h>

typedef enum { GV_CONTROL_EXPOSURE, GV_CONTROL_GAIN, GV_CONTROL_RATE } gv_control;

/* Turns off whatever would override the value, writes it and reads it back. Without `write` it only checks
 * the value against the present range. */
bool gv_control_set(ArvCamera *camera, gv_control control, double value, bool write, GError **error);

/* NaN if the camera has no such control, or does not answer. */
double gv_control_get(ArvCamera *camera, gv_control control);
