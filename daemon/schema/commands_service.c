/* The commands that drive the engine. */
#include "schema/commands.h"

#define CROP                                                                                                 \
    {"crop", GV_TYPE_LIST, .unit = "px", .check = gv_check_rectangle,                                        \
     .help = "Only this [x, y, width, height]."}
#define TIMEOUT                                                                                              \
    {"timeout",  GV_TYPE_NUMBER, G_STRINGIFY(GV_FRAME_TIMEOUT_S),        .min = 0.001,                       \
     .max = 600, .unit = "s",    .help = "The longest wait for a frame."}

const gv_command gv_service_commands[] = {
    {"status", .help = "Reports the state, the counters, memory in use and the publish endpoints.",
     .reply = "The members of the `status` topic."},
    {"start",
     GV_ARGUMENTS({"count", GV_TYPE_INT, .min = 1, .max = 1e15, .help = "Stop after this many frames."}),
     "Begins a run. Files and the simulator begin again at their first frame; the reference is kept. While "
     "running, it does nothing without `count`, and begins a new run with it.",
     .reply = "`run`."},
    {"stop", .help = "Ends the run, once every acquired frame is accounted for."},
    {"memory",
     GV_ARGUMENTS({"mode", GV_TYPE_STRING, .flags = GV_ROW_REQUIRED, .help = "A value of `memory.mode`."}),
     "Changes what the ring is made of, running or stopped.",
     .reply = "As for `set`, and the `mode` in force."},
    {"get", .help = "Gives every setting.", .reply = "`settings`, which is a valid configuration file."},
    {"set",
     GV_ARGUMENTS({"settings", GV_TYPE_OBJECT, .flags = GV_ROW_REQUIRED,
                   .help = "New values, under dotted or nested keys."}),
     "Changes settings between two frames: all of them, or none. The reference is kept.",
     .reply = "`generation`, `rebuilt`, and `gap_ms` if capture had to pause."},
    {"describe", .help = "Describes every setting and command.", .reply = "`settings` and `commands`."},
    {"reference", nullptr,
     "Makes the next frame the reference, or else the array `image` if the request carries one.",
     .takes_arrays = true},
    {"mask", nullptr,
     "Uses the request's array `image` in place of `correlation.mask`. Without an array, goes back to that "
     "setting.",
     .takes_arrays = true},
    {"tare", GV_ARGUMENTS({"name", GV_TYPE_STRING, .help = "The gauge; all of them if left out."}),
     .help = "Makes the gauges' last reading their zero."},
    {"snap",
     GV_ARGUMENTS(
         {"slot", GV_TYPE_INT, .max = 65535, .help = "When stopped, the ring buffer to capture into."}, CROP,
         TIMEOUT),
     "Takes one frame, running or stopped. Stopped files give the last frame of their run.",
     .reply = "The arrays `image` and `magnitude` (its Sobel image), `slot`, `frame_id`, `time_ns`, "
              "`mean_gradient` and `saturated_fraction`."},
    {"burst",
     GV_ARGUMENTS({"count", GV_TYPE_INT, .min = 1, .max = 1e6, .flags = GV_ROW_REQUIRED, .help = "How many."},
                  CROP, TIMEOUT),
     "Takes consecutive frames, running or stopped. If one is lost, it is refused.",
     .reply = "The arrays `images`, `frame_id` and `time_ns`, each with one entry for each frame."},
    {0},
};
