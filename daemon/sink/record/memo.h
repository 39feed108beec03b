/* What it takes to carry a recording on in a next file, as a JSON object: its `name`, the path of its `first`
 * file, its `test` and `part`, record.directory as `directory`, and the other settings of that family under
 * `record`. Callers free the objects. Any thread. */
#pragma once

#include "schema/settings.h"

cJSON *gv_memo_new(const gv_settings *settings, const char *name, const char *path);

/* For what is left of a recording that may have been triggered, and has kept some frames. */
cJSON *gv_memo_now(const cJSON *memo, bool armed, int64_t kept);

/* For the next part, whose file does not exist. */
cJSON *gv_memo_next(const cJSON *memo, const gv_settings *settings, GError **error);
