/* Follows one set of patches through a scene: starts, solves, grows from what matched, and judges.
 * Its memory belongs to the scene's arena. One thread at a time. */
#pragma once

#include "compute/dic/patches.h"
#include "compute/dic/scene.h"

/* What the host knows of earlier frames. */
typedef struct {
    int best_ok; /* the most patches that have been ok at once */
    int last_ok;
    int troubled; /* frames in a row with many patches missing */
    int anchored; /* patches that are matched against the working reference */
} gv_tracker_memory;

typedef struct gv_tracker {
    gv_scene *scene;
    gv_track track;
    gv_report_args report;
    const struct gv_tracker *guide; /* NULL, or a grid that is solved first and can seed these patches */
    gv_tracker_memory memory;
    int tally[GV_TALLY_FLAGS];  /* of the last judgement */
    int survey[GV_TALLY_FLAGS]; /* of the reference */
    bool reported_late;         /* the last frame had rounds after its first judgement */
    bool recovered;             /* a search or features found patches on this frame */

    gv_patch *patches; /* the host's copy, for scattered patches */
    const int *nodes;
    int node_count;
    gv_hint *hints;      /* shared with the kernels */
    float *constants[2]; /* of the original and the working reference */
    bool plain;
    uint32_t checksum; /* of the patches */
} gv_tracker;

enum { GV_MOST_HINTS = GV_MAX_SECTORS };

/* Leaves the check of the arena to the caller. */
void gv_tracker_init(gv_tracker *tracker, gv_scene *scene, const gv_patch_set *set);

/* The work that follows the scene's keeping an original reference: a survey of its texture at the usual size,
 * which may be repeated with another smoothing, and then the choice of each subset's size and the search for
 * rivals. */
bool gv_tracker_survey(gv_tracker *tracker, GError **error);
bool gv_tracker_settle(gv_tracker *tracker, GError **error);

/* Queues the work that follows the scene's keeping a working reference. */
void gv_tracker_prepare_anchors(gv_tracker *tracker);

/* Measure the scene's present frame. Starting only queues work, unless the patches are tiled, and leaves the
 * last report as it is; finishing writes the new one. */
bool gv_tracker_start(gv_tracker *tracker, GError **error);
bool gv_tracker_finish(gv_tracker *tracker, GError **error);

/* Whether the frame just solved should become the working reference. */
bool gv_tracker_wants_update(const gv_tracker *tracker);

/* Queues the end of the frame. `updated` says that the scene keeps it as the working reference. */
void gv_tracker_commit(gv_tracker *tracker, bool updated);

/* The steps of a solve. An attempt tries the seeds that are pending, which are about `waiting` at most. */
bool gv_tracker_attempt(gv_tracker *tracker, int waiting, GError **error);
bool gv_tracker_judge(gv_tracker *tracker, bool with_report, GError **error);
bool gv_tracker_grow(gv_tracker *tracker, GError **error);
