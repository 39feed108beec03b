/* Tells the frames among the images that arrive in a watched folder, by their names. One thread at a time. */
#pragma once

#include <glib.h>

typedef struct gv_arrivals gv_arrivals;

/* `present` is the paths of the images that are there already, and `frames` those of them that are frames,
 * with the reference first. */
gv_arrivals *gv_arrivals_new(const GPtrArray *present, const GPtrArray *frames);
void gv_arrivals_free(gv_arrivals *arrivals);

/* False for an image that is named as a mask, a plot or a calibration, or is a second camera's. It logs why.
 */
bool gv_arrivals_admit(gv_arrivals *arrivals, const char *path);
