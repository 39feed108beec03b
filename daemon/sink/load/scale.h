/* Results in millimetres. */
#pragma once

#include "engine/sink.h"

/* Millimetres a pixel, or NaN without a scale. Any thread. */
double gv_scale_of(const gv_settings *settings);

/* Refuses half a scale, or half a lens. */
bool gv_scale_check(const gv_settings *settings, GError **error);

/* The sink that adds u_mm and v_mm to fields, and length_mm, opening_mm and sliding_mm to gauges, when there
 * is a scale. With `positions`, fields get x_mm and y_mm too. */
gv_sink gv_scale_new(bool positions);
