/* Turns feature matches into seeds. Host memory; any thread. */
#pragma once

#include "compute/dic/kernel/kernels.h"
#include "compute/match/matcher.h"

/* A grid gets hints at the points nearest to matches; scattered `patches` each get one from the nearest
 * match. Returns how many, at most `most` and at most one for each patch. */
int gv_hints_from_matches(const gv_matches *matches, const gv_track *track, const gv_patch *patches,
                          gv_hint *hints, int most);
