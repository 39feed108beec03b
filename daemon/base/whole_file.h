/* Reading a file whole, and replacing one so that nobody sees half of it. Errors name the file. Any thread.
 */
#pragma once

#include "base/error.h"

#include <stdio.h>

G_BEGIN_DECLS

GBytes *gv_file_read(const char *path, GError **error);

/* Failures of the stream itself need no report: they are noticed when it is closed. */
typedef bool gv_file_writer(FILE *stream, const void *subject, GError **error);

bool gv_file_replace(const char *path, gv_file_writer *writer, const void *subject, GError **error);

/* Removes a scratch folder of our own, with all that it holds. It may be NULL. */
void gv_folder_remove(const char *folder);

/* Sets *error from errno, as "PATH: cause", and is false. */
bool gv_file_fail(const char *path, GError **error);

G_END_DECLS
