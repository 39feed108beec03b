/* The commands that reach a camera. */
#include "schema/commands.h"

const gv_command gv_camera_commands[] = {
    {.name = "camera",
     .arguments = GV_ARGUMENTS(
         {"action", GV_TYPE_CHOICE, .flags = GV_ROW_REQUIRED,
          .choices = GV_CHOICES("list", "features", "get", "set", "execute"),
          .help = "List the cameras in reach, or list, read, write or run features of the one in use."},
         {"name", GV_TYPE_STRING, .help = "The GenICam feature to get, set or execute."},
         {"value", GV_TYPE_STRING, .flags = GV_ROW_ANY,
          .help = "For set: a string, a number, true or false."},
         {"camera", GV_TYPE_INT, .max = 1,
          .help =
              "Which of two cameras. Without it, set and execute go to both, and the others to camera 0."}),
     .help = "Finds cameras, and reads and writes GenICam features.",
     .reply = "cameras, features or feature"},
    {.name = "trigger", .help = "Takes one frame from each camera whose camera.trigger is software."},
    {0},
};
