/* What `export` and `report` share: a recording's stored results, and the settings that go with them.
 * Main thread. */
#pragma once

#include "program/program.h"
#include "report/evaluation.h"

typedef struct {
    gv_recording *recording;
    char *stem;              /* the file's name without its ending */
    gv_settings *settings;   /* the recording's, with the user's on top */
    cJSON *document;         /* the row of the settings table that they come from */
    gv_load_feed *feed;      /* or NULL */
    gv_originals *originals; /* or NULL */
} gv_stored;

#define GV_IMAGES_HELP "The images, folder or video of results that hold none; it may be repeated"

/* Opens the one recording that the operands name. `under` is NULL, or a further KEY=VALUE that the user's
 * settings may override. */
bool gv_stored_open(gv_stored *stored, gv_arguments *arguments, const char *under, GError **error);

/* Adds the images that the results were made from, unless `inputs` is NULL. */
bool gv_stored_add_images(gv_stored *stored, char *const *inputs, GError **error);

static inline gv_stored_test gv_stored_test_of(const gv_stored *stored) {
    return (gv_stored_test){stored->recording, stored->settings, stored->document, stored->feed,
                            stored->originals};
}

/* Writes movie.mp4 into the folder, if export.formats asks for it. */
bool gv_stored_film(const gv_stored *stored, const char *folder, GError **error);

void gv_stored_clear(gv_stored *stored);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_stored, gv_stored_clear)
