/* A recording opened for reading: finished, still growing or left by a crash. Its tables are as long as they
 * were when it was opened. One that went on after a restart lies in several files, and is opened whole by
 * the name of any. Used by one thread at a time. */
#pragma once

#include "base/image.h"
#include "base/test_time.h"
#include "recording/table_reader.h"

typedef struct gv_recording gv_recording;

/* Errors name the file. */
gv_recording *gv_recording_open(const char *path, GError **error);
void gv_recording_free(gv_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_recording, gv_recording_free)

/* Of its first file. */
const char *gv_recording_path(const gv_recording *recording);

/* Whether the path names one of its files, or one of those of the recording `first`. */
bool gv_recording_holds(const gv_recording *recording, const char *path);
bool gv_recording_joins(const char *first, const char *other);

/* NULL, or sentences on the files of this test that it lacks. */
const char *gv_recording_caveats(const gv_recording *recording);

/* Logs that, and how many files it has. */
void gv_recording_introduce(const gv_recording *recording);

/* A row of the settings table, whose `mask` is a row of the whole recording's masks. The caller frees it. */
cJSON *gv_recording_settings(const gv_recording *recording, int64_t row, GError **error);

/* The program and version that made it, or NULL. The caller frees the text. */
char *gv_recording_creator(const gv_recording *recording);

/* NULL if the recording has no such table. */
gv_table_reader *gv_recording_table(const gv_recording *recording, gv_table_id table);
int64_t gv_recording_rows(const gv_recording *recording, gv_table_id table);

/* A table's attribute that holds a JSON list, as a new list: empty where there is none. */
cJSON *gv_recording_list(const gv_recording *recording, gv_table_id table, const char *attribute);

/* The test's own time of a row of frames, references or results; GV_UNTIMED if that is not known. */
bool gv_recording_taken(const gv_recording *recording, gv_table_id table, int64_t row, int64_t *taken_ns,
                        GError **error);

/* Sets *name to that of the frame's image, which the caller frees, or to NULL if the file does not have it.
 */
bool gv_recording_name(const gv_recording *recording, gv_row_key key, char **name, GError **error);

/* Of the frames, the references or the masks. */
bool gv_recording_layout(const gv_recording *recording, gv_table_id table, gv_image_layout *layout,
                         GError **error);

/* The caller frees image->data with g_free. */
bool gv_recording_image(const gv_recording *recording, gv_table_id table, int64_t row, gv_image *image,
                        GError **error);

/* Every gap as a gv_gap, with those that adjoin joined. The caller frees the array. */
GArray *gv_recording_gaps(const gv_recording *recording, GError **error);
