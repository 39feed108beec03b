/* Why much of a textured image goes unmeasured, and what to change. */
#pragma once

#include "compute/dic/tracker.h"

/* A sentence or two, static; NULL if at least half of what has texture was measured on the last frame. */
const char *gv_advice_for(const gv_tracker *tracker);
