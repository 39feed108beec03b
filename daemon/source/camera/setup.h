/* Putting settings into a camera, and reading out what it will then send. Errors name the setting. One thread
 * at a time for each camera. */
#pragma once

#include "source/source.h"

#include <arv.h>

/* Applies the named settings and then the list of features, and reads each back. */
bool gv_camera_configure(ArvCamera *camera, const gv_source_params *params, GError **error);

/* Refuses what is sure to fail in gv_camera_configure. It writes nothing. */
bool gv_camera_check(ArvCamera *camera, const gv_source_params *params, GError **error);

/* Applies a list of {name, value} in order. */
bool gv_camera_apply_features(ArvCamera *camera, const cJSON *features, GError **error);

/* The frames that the camera is set to send. `padding` is what was seen after each row, or -1 to ask. */
bool gv_camera_measure(ArvCamera *camera, int padding, gv_source_info *info, GError **error);

/* The seconds from one frame to the next; infinite for a camera that waits for a trigger. */
double gv_camera_interval(ArvCamera *camera);
