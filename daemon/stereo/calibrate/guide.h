/* Calibration with the target in hand: looks at frames, keeps those in which it is still and in a new pose,
 * and says which poses are missing. Used by one thread at a time. */
#pragma once

#include "base/json.h"
#include "stereo/calibrate/calibration.h"

typedef struct gv_guide gv_guide;

typedef struct {
    bool dots;
    int columns, rows; /* of a chessboard's inner corners */
    double pitch;
} gv_target_kind;

gv_guide *gv_guide_new(const gv_target_kind *target);
void gv_guide_free(gv_guide *guide);

/* Takes one plain image for each camera, and adds to the reply `marks`, `still` and `kept`. Refuses images
 * unlike those that it has kept. */
bool gv_guide_look(gv_guide *guide, const gv_image *images, int cameras, cJSON *reply, GError **error);

/* Adds `poses`, their number, and `missing`, a list of what to show next. */
void gv_guide_describe(const gv_guide *guide, cJSON *reply);

/* A new rig.json from the poses so far. Its figures are appended to `text`. */
cJSON *gv_guide_fit(const gv_guide *guide, GString *text, GError **error);
