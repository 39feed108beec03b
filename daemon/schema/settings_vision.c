/* The settings of the Sobel and match stages, and of `gpuvisiond nearest`. */
#include "compute/match/matcher.h"
#include "compute/sobel.h"
#include "schema/settings.h"

GV_ENUM_CHOICES(norms, gv_sobel_norm, GV_SOBEL_L1, "l1", GV_SOBEL_L2, "l2");
GV_ENUM_CHOICES(transforms, gv_transform_model, GV_TRANSFORM_AFFINE, "affine", GV_TRANSFORM_SIMILARITY,
                "similarity");
GV_ENUM_CHOICES(axes, gv_vector_axis, GV_VECTORS_IN_ROWS, "rows", GV_VECTORS_IN_COLUMNS, "columns");

const gv_row gv_vision_rows[] = {
    {"sobel.norm", GV_TYPE_CHOICE, "\"l1\"", .choices = norms, .cost = GV_REBUILDS_SOBEL,
     .help = "The magnitude: l1 is (|gx| + |gy|) / 2 and l2 is sqrt(gx^2 + gy^2)."},
    {"sobel.gradients", GV_TYPE_BOOL, "false", .cost = GV_REBUILDS_SOBEL,
     .help = "Also publish the signed gradients gx and gy."},
    {"sobel.threshold", GV_TYPE_NUMBER, "0", .min = 0, .max = 1e30, .unit = "grey levels",
     .cost = GV_REBUILDS_SOBEL, .help = "Magnitudes below this become 0."},
    {"match.keypoints", GV_TYPE_INT, G_STRINGIFY(GV_MATCH_KEYPOINTS), .min = GV_MATCH_MIN_KEYPOINTS,
     .max = GV_MATCH_MAX_KEYPOINTS, .cost = GV_REBUILDS_MATCHES,
     .help = "The most keypoints to take from a frame. Asking for more looks at finer detail."},
    {"match.ratio", GV_TYPE_NUMBER, G_STRINGIFY(GV_MATCH_RATIO), .min = 0.1, .max = 1,
     .cost = GV_REBUILDS_MATCHES,
     .help = "A pair is kept when its descriptors' distance is under this share of the runner-up's."},
    {"match.tolerance", GV_TYPE_NUMBER, G_STRINGIFY(GV_MATCH_TOLERANCE), .min = 0.1, .max = 1000,
     .unit = "px", .cost = GV_REBUILDS_MATCHES,
     .help = "How far an inlier may lie from where the transform puts it."},
    {"match.model", GV_TYPE_CHOICE, "\"affine\"", .choices = transforms, .cost = GV_REBUILDS_MATCHES,
     .help = "The global transform. A similarity is a shift, a rotation and a zoom."},
    {"nearest.vectors", GV_TYPE_CHOICE, "\"rows\"", .choices = axes,
     .help = "Whether `gpuvisiond nearest` takes the rows or the columns of its arrays as the vectors."},
    {"nearest.matrix", GV_TYPE_BOOL, "false",
     .help = "Makes `gpuvisiond nearest` also write every distance, as matrix.npy."},
    {0},
};
