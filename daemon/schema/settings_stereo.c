/* The settings of calibration files and of two cameras. */
#include "schema/settings.h"

GV_ENUM_CHOICES(frames, gv_axes_frame, GV_AXES_SPECIMEN, "specimen", GV_AXES_CAMERA, "camera");

const gv_row gv_stereo_rows[] = {
    {"lens.file", GV_TYPE_STRING, .flags = GV_ROW_NULLABLE, .cost = GV_NEEDS_RESTART,
     .help = "The calibration file of one camera. It is read at the start, and replaces `lens.camera_matrix` "
             "and `lens.distortion`."},
    {"stereo.calibration", GV_TYPE_STRING, .flags = GV_ROW_NULLABLE, .cost = GV_NEEDS_RESTART,
     .help = "The calibration file of two cameras. With it `analyze` and the library take pairs of images, "
             "and measure in three dimensions."},
    {"stereo.max_epipolar", GV_TYPE_NUMBER, "0.5", .min = 0.01, .max = 100, .unit = "px",
     .cost = GV_NEEDS_RESTART, .help = "A match that lies further from its epipolar line is an `outlier`."},
    {"axes.frame", GV_TYPE_CHOICE, "\"specimen\"", .choices = frames, .cost = GV_NEEDS_RESTART,
     .help = "The axes of stereo results: in the best-fit plane of the reference shape, or camera 0's own."},
    {0},
};
