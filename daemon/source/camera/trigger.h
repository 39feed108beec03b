/* A camera's triggers. One thread at a time for each camera. */
#pragma once

#include "base/error.h"

#include <arv.h>

/* Turns every trigger off. */
bool gv_trigger_clear(ArvCamera *camera, GError **error);

/* Makes each frame wait for this TriggerSource, and for nothing else. */
bool gv_trigger_set(ArvCamera *camera, const char *source, GError **error);

/* Whether frames wait for something outside the camera. */
bool gv_trigger_is_awaited(ArvCamera *camera);
