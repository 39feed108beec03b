/* What `export` and `report` share: a recording's stored results, and the settings that go with them.
 * Main thread. */
#pragma once

#include "program/program.h"
#include "recording/recording.h"

typedef struct {
    gv_recording *recording;
    char *stem;            /* the file's name without its ending */
    gv_settings *settings; /* the recording's, with the user's on top */
    cJSON *document;       /* the row of the settings table that they come from */
    gv_load_feed *feed;    /* or NULL */
} gv_stored;

/* Opens the one recording that the operands name. `under` is NULL, or a further KEY=VALUE that the user's
 * settings may override. */
bool gv_stored_open(gv_stored *stored, gv_arguments *arguments, const char *under, GError **error);
void gv_stored_clear(gv_stored *stored);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_stored, gv_stored_clear)
