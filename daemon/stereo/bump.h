/* Notices that a camera has moved since the reference. A plain value, which starts zeroed. */
#pragma once

#include "stereo/surface.h"

typedef struct {
    bool bumped;     /* at the last frame */
    bool patch_lost; /* likewise */
    char text[200];
} gv_bump_watch;

/* `fixed` is NULL without a fixed patch. Gives a sentence when trouble begins, which holds until the next
 * call; else NULL. */
const char *gv_bump_watch_see(gv_bump_watch *watch, double epipolar_drift, const gv_patch_motion *fixed);
