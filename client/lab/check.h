/* Judges a set-up from a few still frames. Used by the connection's thread. */
#pragma once

#include "connection.h"

enum { GV_CHECK_FRAMES = 6 };

/* A new object of the measured values, with "figures" [{label, text}] for people, "advice" [text], "ready"
 * and "recommended" {subset, step}. `frames` is at least 2. */
cJSON *gv_check_run(gv_connection *daemon, int frames, GError **error);
