/* The transform that most pairs agree on, by random sampling with a fixed seed. Any thread. */
#pragma once

#include "compute/match/matcher.h"

/* Reads the pairs of `matches`, and sets `inlier` and its found, inliers, transform and residual. `area` is
 * the frame's, in pixels, which says how many pairs could agree by chance. */
void gv_consensus_find(gv_matches *matches, uint8_t *inlier, const gv_match_params *params, double area);
