/* The command that calibrates the cameras in use. */
#include "schema/commands.h"

const gv_command gv_stereo_commands[] = {
    {.name = "calibrate",
     .arguments = GV_ARGUMENTS(
         {"action", GV_TYPE_CHOICE, .flags = GV_ROW_REQUIRED, .choices = GV_CHOICES("begin", "look", "fit"),
          .help = "Forget all poses; seek the target in one frame, and keep that if the target is still and "
                  "its pose "
                  "new; or fit the poses so far."},
         {"target", GV_TYPE_CHOICE, .choices = GV_CHOICES("dots", "chessboard"),
          .help = "For begin: the kind of target."},
         {"pitch", GV_TYPE_NUMBER, .min = 1e-6, .max = 1e6, .unit = "mm",
          .help = "For begin: the distance between neighbouring dots or corners."},
         {"grid", GV_TYPE_LIST, .help = "For begin: a chessboard's inner corners, such as [9, 6]."}),
     .help = "Calibrates one camera or two from a target that is held before them. It changes no setting.",
     .reply = "`poses` and `missing`; for look `marks`, `still` and `kept`; for fit `rig` and `text`."},
    {0},
};
