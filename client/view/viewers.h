/* A subscription to previews for each open page. A page pulls them, and gets only the newest, so a slow one
 * holds nothing up. A thread of their own ends the subscriptions of pages that stop pulling. Any thread. */
#pragma once

#include "target.h"

typedef struct gv_viewers gv_viewers;

/* They last, as the target must, until the process exits. */
gv_viewers *gv_viewers_new(const gv_target *target);

/* Waits a moment for previews under this topic, for the page with this id. Gives the parts of the newest
 * image and the newest field, less their topics, as a list of GBytes that is empty if none came. */
GPtrArray *gv_viewers_pull(gv_viewers *viewers, const char *id, const char *topic, GError **error);
