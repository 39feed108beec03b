/* The images in a folder. Any thread. */
#pragma once

#include "base/error.h"

/* Orders names as people do: 2 before 10, and whatever the case. */
int gv_natural_compare(const char *a, const char *b);

/* The paths of the folder's images in natural order, less hidden files, other files and sub-folders. */
GPtrArray *gv_folder_images(const char *folder, GError **error);
