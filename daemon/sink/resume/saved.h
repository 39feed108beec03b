/* A test's state as it lies in its folder. Used by one thread at a time. */
#pragma once

#include "engine/checkpoint.h"
#include "sink/resume/state_folder.h"

/* What moves with every frame. */
typedef struct {
    int64_t number;    /* of two, the greater is the later */
    int64_t wall_ns;   /* when the daemon was last known to be at work */
    int64_t reference; /* the serial number of the reference that the cycles are counted from */
    gv_progress progress;
    GBytes *cycles; /* or NULL */
} gv_progress_note;

/* It owns its members. */
typedef struct {
    gv_checkpoint checkpoint;
    gv_progress_note progress_note;
    cJSON *named;     /* the settings that the configuration file and the command line gave */
    cJSON *recording; /* the recorder's memo, or NULL */
    cJSON *camera;    /* the features that requests have set, or NULL */
} gv_saved;

void gv_saved_clear(gv_saved *saved);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_saved, gv_saved_clear)

/* Whether they differ in no more than when they were taken. */
bool gv_progress_note_alike(const gv_progress_note *a, const gv_progress_note *b);

bool gv_progress_note_write(gv_state_folder *state_folder, const gv_progress_note *progress_note,
                            GError **error);

/* Writes only the parcels that differ from those of `before`, whose names are in *parcels. On success, puts
 * the present names there. */
bool gv_saved_write(gv_state_folder *state_folder, const gv_saved *saved, const gv_saved *before,
                    cJSON **parcels, bool durable, GError **error);

/* Reads what can be read. If the test cannot go on from that, the checkpoint's `no_zero` says why. */
gv_saved gv_saved_read(const gv_state_folder *state_folder);
