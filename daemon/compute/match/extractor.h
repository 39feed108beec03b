/* From a frame to described keypoints. The arena owns all memory; one thread at a time. */
#pragma once

#include "compute/match/matcher.h"
#include "compute/match/scale_space.h"
#include "compute/match/spread.h"
#include "compute/nearest/search.h"

typedef struct {
    gv_vector_set descriptors; /* whose count is that of the keypoints */
    gv_keypoint *keypoints;    /* in shared memory, */
    float *headings;           /* as are these */
} gv_features;

typedef struct {
    gv_space space; /* of the descriptors */
    gv_scale_space scales;
    gv_spread spread;
    gv_detect_job detect;
    int *host_count;
    gv_describe_job describe;
} gv_extractor;

/* Check the arena afterwards. */
void gv_extractor_init(gv_extractor *extractor, gv_queue *queue, gv_arena *arena, const gv_frame_shape *shape,
                       int keypoints);
gv_features gv_features_new(const gv_extractor *extractor, gv_arena *arena);

/* Returns with the keypoints chosen, and their headings, descriptors and sketches queued. */
bool gv_extractor_run(gv_extractor *extractor, gv_queue *queue, const gv_frame *frame, gv_features *features,
                      GError **error);

/* In the frame's pixels. */
gv_match_point gv_keypoint_place(const gv_extractor *extractor, const gv_keypoint *keypoint);
