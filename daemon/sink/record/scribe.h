/* The thread that moves a recording's rows from the spool to the file: the only one that waits for the disk.
 * Any thread may call. */
#pragma once

#include "sink/record/losses.h"
#include "store/disk.h"
#include "store/recording_writer.h"

typedef struct gv_scribe gv_scribe;

/* The scribe closes the disk. All the rest must outlive it. */
typedef struct {
    gv_disk *disk;
    const char *title;
    const gv_recording_shape *shape;
    bool compress;
    gv_spool *spool;
    size_t hold_limit; /* the most bytes that may wait for a trigger */
    bool hold;         /* rows wait in the spool until gv_scribe_keep_from lets them go */
    gv_losses *losses;
    gv_engine *engine; /* for events, or NULL */
} gv_scribe_job;

typedef enum { GV_SCRIBE_OPENING, GV_SCRIBE_WRITING, GV_SCRIBE_DONE } gv_scribe_stage;

/* On failure the disk stays the caller's. */
gv_scribe *gv_scribe_new(const gv_scribe_job *job, GError **error);

/* Ends the recording and waits for its file to be closed. */
void gv_scribe_free(gv_scribe *scribe);

/* Frames and results from before `start` are thrown away. With `hold`, later ones wait in the spool. */
void gv_scribe_keep_from(gv_scribe *scribe, gv_row_key start, bool hold);

/* At this gv_clock_steady() time the spool is closed, and the file once it is empty. */
void gv_scribe_end_at(gv_scribe *scribe, int64_t time);

/* Waits up to the time-out for a stage, and returns the present one. */
gv_scribe_stage gv_scribe_await(gv_scribe *scribe, gv_scribe_stage stage, int64_t timeout_ns);

/* False, with the reason, if the file has failed. */
bool gv_scribe_check(gv_scribe *scribe, GError **error);

/* Adds written, bytes, bytes_per_s, buffered_bytes, free_bytes, full and full_in_s. */
void gv_scribe_status(gv_scribe *scribe, cJSON *record);
