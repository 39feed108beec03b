/* Feature matching: keypoints of a frame paired with those of a reference, and the transform they agree on.
 *
 * A matcher is used by one thread at a time and works on a queue of its own. Its calls return when the work
 * is done, after which it no longer reads the frame. The same frames give the same bits on one back end. */
#pragma once

#include "compute/frame.h"

#include <stdint.h>

G_BEGIN_DECLS

enum { GV_MATCH_MIN_KEYPOINTS = 16, GV_MATCH_MAX_KEYPOINTS = 50000 };

typedef struct gv_matcher gv_matcher;

typedef enum { GV_TRANSFORM_AFFINE, GV_TRANSFORM_SIMILARITY } gv_transform_model;

typedef struct {
    int keypoints;    /* the most to take from a frame; a small frame may hold fewer */
    double ratio;     /* a pair's distance must be under this share of the runner-up's */
    double tolerance; /* pixels between an inlier and where the transform puts it */
    gv_transform_model model;
} gv_match_params;

#define GV_MATCH_KEYPOINTS 5000
#define GV_MATCH_RATIO 0.8
#define GV_MATCH_TOLERANCE 3
#define GV_MATCH_DEFAULTS                                                                                    \
    ((gv_match_params){GV_MATCH_KEYPOINTS, GV_MATCH_RATIO, GV_MATCH_TOLERANCE, GV_TRANSFORM_AFFINE})

typedef struct {
    float x, y;
} gv_match_point;

/* Every pair that passed the ratio test and the cross-check, in host memory. */
typedef struct {
    int count;
    const gv_match_point *from, *to; /* in the reference and in the frame */
    const float *rotation;           /* rough, radians in [-pi, pi], from the x axis towards the y axis */
    const float *scale;              /* rough size in the frame over size in the reference */
    const float *distance;           /* between the descriptors: 0 identical, about 1.4 unrelated */
    const uint8_t *inlier;           /* 1 where the transform explains the pair */

    int reference_keypoints, keypoints;
    bool found; /* false when no consistent transform exists: then no pair is an inlier */
    int inliers;
    double transform[6]; /* x' = t[0] x + t[1] y + t[2], y' = t[3] x + t[4] y + t[5]; NaN unless found */
    double residual;     /* root mean square over the inliers, in pixels */
} gv_matches;

gv_matcher *gv_matcher_new(gv_backend *backend, const gv_match_params *params, const gv_frame_shape *shape,
                           GError **error);
void gv_matcher_free(gv_matcher *matcher);

bool gv_matcher_set_reference(gv_matcher *matcher, const gv_frame *frame, GError **error);
bool gv_matcher_match(gv_matcher *matcher, const gv_frame *frame, GError **error);

/* The last match's result, which holds until the next. */
const gv_matches *gv_matcher_result(const gv_matcher *matcher);

/* Adds the six arrays of the pairs by name, and transform [2, 3] when one was found. */
void gv_matches_list(const gv_matches *result, gv_array_list *list);

G_END_DECLS
