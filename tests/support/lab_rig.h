/* An engine on the CPU with a recorder, in a folder of its own. Any failure to make it is an assertion. */
#pragma once

#include "sink/record/recorder.h"

typedef struct {
    char *folder, *path; /* of the recording called "test" */
    gv_backend *backend;
    gv_engine *engine;
    gv_recorder *recorder;
} gv_lab_rig;

/* `settings` is a patch as JSON text. The folder is made in `parent`. `extra` may be NULL. */
gv_lab_rig gv_lab_rig_new(const char *parent, const char *settings, const gv_sink *extra);

/* Removes the folder too. */
void gv_lab_rig_free(gv_lab_rig *rig);

/* Runs this many frames, and returns when they are done. */
void gv_lab_rig_run(const gv_lab_rig *rig, int frames);

/* Ends the recording and waits until its file is closed. False if it failed. */
bool gv_lab_rig_finish(const gv_lab_rig *rig);

/* A number of the engine's status, by its dotted path. */
double gv_lab_rig_number(const gv_lab_rig *rig, const char *path);
