/* The images in a folder, and the order of their names. Any thread. */
#pragma once

#include "base/error.h"

/* Orders names as people do: 2 before 10, 0.25 before 0.5, and whatever the case. */
int gv_natural_compare(const char *a, const char *b);

/* Sorts paths so by their names. Where 1.1 and 1.10 both occur, the digits after a point are a count, and no
 * fraction. True if reading them as fractions made a difference. */
bool gv_natural_sort(GPtrArray *paths);

/* Whether a folder's entry may be an image: it is named as one, and not hidden. */
bool gv_folder_takes(const char *name);

/* Calls `each` with the name of every such entry that is no folder, in no order. */
bool gv_folder_list(const char *folder, void (*each)(void *data, const char *name), void *data,
                    GError **error);

/* Their paths in natural order. */
GPtrArray *gv_folder_images(const char *folder, GError **error);
