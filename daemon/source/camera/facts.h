/* What a camera is and what is in force in it, for `status`, `check` and recordings. One thread at a time for
 * each camera. */
#pragma once

#include "base/json.h"

#include <arv.h>

/* A new {vendor, model, serial, pixel_format, exposure_us, automatic, ...}. */
cJSON *gv_camera_facts(ArvCamera *camera);

/* A new object of those that change unasked: the exposure, the gain and the packet size. */
cJSON *gv_camera_moving_facts(ArvCamera *camera);
