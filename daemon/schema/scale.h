/* The scale.* settings as one number. Any thread. */
#pragma once

#include "schema/settings.h"

/* Millimetres a pixel, or NaN without a scale. */
double gv_scale_of(const gv_settings *settings);

/* Refuses half a scale, or half a lens. */
bool gv_scale_check(const gv_settings *settings, GError **error);
