/* The disk under a growing file. It sets space aside before HDF5 writes, since that library cannot recover
 * from a write that fails, and a thread of its own makes what was written durable.
 * Used by one thread at a time, but for gv_disk_durable. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct gv_disk gv_disk;

/* Makes an empty file. Refuses a path that exists, even as a link, and a disk that is already full. */
gv_disk *gv_disk_create(const char *path, GError **error);

/* Makes the file durable, gives back the space that it did not use, and frees. False too if the file no
 * longer has its name. */
bool gv_disk_close(gv_disk *disk, GError **error);

/* False once the file has been deleted, so that all that is written to it is lost. */
bool gv_disk_check(const gv_disk *disk, GError **error);

const char *gv_disk_path(const gv_disk *disk);

/* Whether this many more bytes can be written. Some room is held back for what is `essential`. */
bool gv_disk_claim(gv_disk *disk, size_t bytes, bool essential);

/* All that was claimed has been written, and holds `count` frames. Reports an earlier failure to sync. */
bool gv_disk_commit(gv_disk *disk, int64_t count, GError **error);

/* The count of the last commit that has reached the disk. Any thread. */
int64_t gv_disk_durable(gv_disk *disk);

/* The file's size at the last commit, and how much more would fit. */
int64_t gv_disk_size(const gv_disk *disk);
int64_t gv_disk_room(const gv_disk *disk);
