/* The commands of recording, load channels and the check before a test. */
#include "schema/commands.h"

const gv_command gv_lab_commands[] = {
    {.name = "record",
     .arguments = GV_ARGUMENTS(
         {.key = "name",
          .type = GV_TYPE_STRING,
          .help = "Begins, or arms, <record.directory>/<name>.h5. The file must not exist."},
         {.key = "options",
          .type = GV_TYPE_OBJECT,
          .help = "Values of record.* settings, without that prefix, for this recording alone."},
         {.key = "trigger", .type = GV_TYPE_BOOL, .help = "Fires the trigger of an armed recording now."},
         {.key = "stop", .type = GV_TYPE_BOOL, .help = "Ends the recording and closes its file."}),
     .help = "Records frames, results and events in one HDF5 file.",
     .reply = "record, as in status."},
    {.name = "samples",
     .arguments = GV_ARGUMENTS({.key = "samples",
                                .type = GV_TYPE_LIST,
                                .flags = GV_ROW_REQUIRED,
                                .help = "Each {\"time_ns\": \"...\", \"values\": {\"force\": 12.5}}. Without "
                                        "a time, a sample has that of its arrival."}),
     .help = "Feeds samples to the channels of load.channels."},
    {.name = "check",
     .arguments = GV_ARGUMENTS({.key = "frames",
                                .type = GV_TYPE_INT,
                                .min = 2,
                                .max = 100,
                                .help = "How many still frames to take; 6 if left out."}),
     .help = "Judges the set-up from a few still frames. Later recordings hold the result.",
     .reply = "`check`: the measured values, `recommended`, `advice`, `ready`, and `figures` as text."},
    {0},
};
