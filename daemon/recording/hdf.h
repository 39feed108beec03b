/* Small conveniences over the HDF5 library, which serialises its own calls. Any thread. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <hdf5.h>

/* Stops HDF5 printing errors on this thread. Each thread calls it before its first HDF5 call. */
void gv_hdf_quiet(void);

/* Does that too, and refuses a library that was built without the lock that serialises its calls. */
bool gv_hdf_check_library(GError **error);

/* Sets *error to `what` and the innermost message of this thread's last HDF5 failure, and is false. */
bool gv_hdf_fail(GError **error, const char *what);

/* Closes any kind of identifier; negative ones are ignored. */
void gv_hdf_close(hid_t id);

/* An identifier that g_auto(gv_hid) closes at the end of its scope. */
typedef hid_t gv_hid;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gv_hid, gv_hdf_close, H5I_INVALID_HID)

/* The library owns the result. */
hid_t gv_hdf_type(gv_dtype dtype);
bool gv_hdf_dtype_of(hid_t dataset, gv_dtype *dtype);

/* A new group of a NeXus class, which remembers the order of its members. Negative on failure. */
hid_t gv_hdf_group_new(hid_t parent, const char *path, const char *nexus_class);

/* Whether every step of the path exists. */
bool gv_hdf_exists(hid_t parent, const char *path);

bool gv_hdf_set_text(hid_t object, const char *attribute, const char *text);
bool gv_hdf_set_integer(hid_t object, const char *attribute, int64_t value);

/* A dataset that holds one string. */
bool gv_hdf_write_text(hid_t group, const char *name, const char *text);

/* NULL, or the fallback, where the attribute is absent or of another type. The caller frees the text. */
char *gv_hdf_get_text(hid_t object, const char *attribute);
int64_t gv_hdf_get_integer(hid_t object, const char *attribute, int64_t fallback);
