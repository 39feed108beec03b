/* What users ask of cameras. Each call may wait some seconds for a camera. Any thread. */
#pragma once

#include "source/source.h"

/* Answers a `camera` request, whose arguments have passed their checks, by adding to the reply. */
bool gv_camera_request(gv_source *source, const cJSON *request, cJSON *reply, GError **error);

/* Fires the software trigger. */
bool gv_camera_trigger(gv_source *source, GError **error);
