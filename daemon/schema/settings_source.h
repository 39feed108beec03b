/* Reading the values of the sources' settings. Any thread. */
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>

/* Reads "A:B" of source.frames. An empty text gives 0 for both, and a missing B gives INT64_MAX. */
bool gv_slice_parse(const char *text, int64_t *first, int64_t *last);

/* A new patch of the settings that an entry of source.cameras gives to its camera. */
cJSON *gv_camera_patch(const cJSON *entry);
