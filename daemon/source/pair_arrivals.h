/* Pairs the images of a watched folder by their names, as they become whole. Used by one thread at a time. */
#pragma once

#include <glib.h>

typedef struct gv_pair_arrivals gv_pair_arrivals;

gv_pair_arrivals *gv_pair_arrivals_new(void);
void gv_pair_arrivals_free(gv_pair_arrivals *arrivals);

/* If the image completes a pair, gives new strings of its two paths in camera order. It logs the images that
 * it passes over. */
bool gv_pair_arrivals_add(gv_pair_arrivals *arrivals, const char *path, char *pair[2]);
