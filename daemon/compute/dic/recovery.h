/* Finding the specimen when the ordinary start has failed for much of it. */
#pragma once

#include "compute/dic/tracker.h"

/* Follows a judgement, and does nothing unless that shows the need. Leaves the patches judged. */
bool gv_tracker_recover(gv_tracker *tracker, GError **error);
