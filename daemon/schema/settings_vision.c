/* The settings of the Sobel and match stages, and of `gpuvisiond nearest`. */
#include "compute/match/matcher.h"
#include "schema/settings.h"

const gv_row gv_vision_rows[] = {
    {"sobel.norm", GV_TYPE_CHOICE, "\"l1\"", .choices = GV_CHOICES("l1", "l2"), .cost = GV_REBUILDS_SOBEL,
     .help = "The magnitude: l1 is (|gx| + |gy|) / 2 and l2 is sqrt(gx^2 + gy^2)."},
    {"sobel.gradients", GV_TYPE_BOOL, "false", .cost = GV_REBUILDS_SOBEL,
     .help = "Also publish the signed gradients gx and gy."},
    {"sobel.threshold", GV_TYPE_NUMBER, "0", .min = 0, .max = 1e30, .unit = "grey levels",
     .cost = GV_REBUILDS_SOBEL, .help = "Magnitudes below this become 0."},
    {"match.keypoints", GV_TYPE_INT, G_STRINGIFY(GV_MATCH_KEYPOINTS), .min = GV_MATCH_MIN_KEYPOINTS,
     .max = GV_MATCH_MAX_KEYPOINTS, .cost = GV_REBUILDS_MATCH,
     .help = "The most keypoints to take from a frame. Asking for more looks at finer detail."},
    {"match.ratio", GV_TYPE_NUMBER, G_STRINGIFY(GV_MATCH_RATIO), .min = 0.1, .max = 1,
     .cost = GV_REBUILDS_MATCH,
     .help = "A pair is kept when its descriptors' distance is under this share of the runner-up's."},
    {"match.tolerance", GV_TYPE_NUMBER, G_STRINGIFY(GV_MATCH_TOLERANCE), .min = 0.1, .max = 1000,
     .unit = "px", .cost = GV_REBUILDS_MATCH,
     .help = "How far an inlier may lie from where the transform puts it."},
    {"match.model", GV_TYPE_CHOICE, "\"affine\"", .choices = GV_CHOICES("affine", "similarity"),
     .cost = GV_REBUILDS_MATCH,
     .help = "The global transform. A similarity is a shift, a rotation and a zoom."},
    {"nearest.vectors", GV_TYPE_CHOICE, "\"rows\"", .choices = GV_CHOICES("rows", "columns"),
     .help = "Whether `gpuvisiond nearest` takes the rows or the columns of its arrays as the vectors."},
    {"nearest.matrix", GV_TYPE_BOOL, "false",
     .help = "Makes `gpuvisiond nearest` also write every distance, as matrix.npy."},
    {0},
};
