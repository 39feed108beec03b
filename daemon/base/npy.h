/* NumPy's .npy files, versions 1 to 3. Errors name the file. Any thread. */
#pragma once

#include "base/array.h"
#include "base/error.h"

G_BEGIN_DECLS

/* Gives a C-ordered, little-endian array whatever the file's order; booleans become GV_U8. The array's data
 * lives in the returned bytes, which the caller unrefs. NULL on failure. */
GBytes *gv_npy_read(const char *path, gv_array *array, GError **error);

/* The same for a file's content. The result may be a reference to `content`. */
GBytes *gv_npy_parse(GBytes *content, gv_array *array, GError **error);

/* An existing file is replaced, and only by a whole one. */
bool gv_npy_write(const char *path, const gv_array *array, GError **error);

G_END_DECLS
