/* The check before a test. It correlates frames of its own, so a run and its reference are untouched.
 * Any thread. */
#pragma once

#include "engine/engine.h"

/* A new object of figures and advice, which is also raised as a `check` event. */
cJSON *gv_check_setup(gv_engine *engine, int frames, GError **error);
