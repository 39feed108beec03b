/* The `gpuvisiond review` that holds a stored test open for the page. It is a child process, which ends when
 * gvctl does. Any thread may ask it; they take turns. */
#pragma once

#include "base/json.h"

typedef struct gv_reviewer gv_reviewer;

/* `arguments` follow the subcommand, and end with NULL. It returns once the test is open. If that fails, the
 * child has said why on standard error. It lasts until the process exits. */
gv_reviewer *gv_reviewer_start(char *const *arguments, GError **error);

/* The reply's parts as GBytes: a frame's several, or else one of JSON. */
GPtrArray *gv_reviewer_ask(gv_reviewer *reviewer, const cJSON *request, GError **error);

/* Waits until the child has tidied up. False if it had failed. */
bool gv_reviewer_stop(gv_reviewer *reviewer);
