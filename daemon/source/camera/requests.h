/* What users ask of cameras. Each call may wait some seconds for a camera. Any thread. */
#pragma once

#include "source/source.h"

/* Told when a feature has shifted, scaled or mirrored the picture, between the last frame of the old view and
 * the first of the new. */
typedef struct {
    void (*moved)(void *data, const char *feature);
    void *data;
} gv_view_observer;

/* Answers a `camera` request, whose arguments have passed their checks, by adding to the reply. */
bool gv_camera_request(gv_source *source, const cJSON *request, cJSON *reply,
                       const gv_view_observer *observer, GError **error);

/* Fires the software trigger. */
bool gv_camera_trigger(gv_source *source, GError **error);

/* These two never wait, and are harmless on a source that is no camera. */

/* A new list of the {name, value} that requests have set, or NULL if there are none. */
cJSON *gv_camera_changes(gv_source *source);

/* Before the source is started: makes such a list count as set by requests, from the first frame on. */
void gv_camera_adopt_changes(gv_source *source, const cJSON *changes);
