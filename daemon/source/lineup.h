/* Makes one test of a folder as a lab keeps it: finds the reference, and passes over what is no frame. It
 * logs what it decides, and refuses with GV_ERROR_INVALID where the folder leaves a doubt. Any thread. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *reference; /* source.reference, or "" */
    bool follows;          /* the reference lies in an earlier input */
    bool reference_found;  /* set by the call, as is the next */
    int reference_place;   /* among the frames of its series, if it is one of them; else 0 */
} gv_lineup;

/* Leaves in `paths`, the folder's images, the frames in their order, with the reference first. */
bool gv_lineup_folder(gv_lineup *lineup, const char *folder, GPtrArray *paths, GError **error);

/* Whether a setting's text names the file: by its path, its name, or its name without the ending. */
bool gv_lineup_names(const char *text, const char *path);

/* Warns of what a folder would have been spared, for files that were listed one by one, as by a shell. */
void gv_lineup_review(const GPtrArray *paths);
