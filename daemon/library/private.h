/* What the library's files share. */
#pragma once

#include "library/gpuvision.h"
#include "pipeline/stage.h"

/* arguments.c. `name` says which argument is meant in an error. */
bool gv_library_fail(gpuvision_error *error, const GError *cause); /* always false */
gv_settings *gv_library_settings(const char *json, GError **error);
bool gv_library_array(const gpuvision_array *given, const char *name, gv_array *array, GError **error);
bool gv_library_image(const gpuvision_array *given, const char *name, gv_image *image, GError **error);

/* result.c */
typedef struct {
    const char *topic; /* static */
    const gv_attributes *attributes;
    const gv_array_list *arrays;
    const gv_device_rows *rows; /* NULL, or where each array lies if not at its `data` */
} gv_topic_content;

/* Copies the contents: into host memory, or with a queue into the memory of its GPU. */
gpuvision_result *gv_library_result(const gv_topic_content *contents, int count, gv_queue *queue,
                                    GError **error);

/* memory.c */
gv_backend *gv_library_memory_backend(int gpu, GError **error); /* lasts as long as the process */
gpuvision_memory *gv_library_memory(int gpu, size_t bytes, GError **error);
