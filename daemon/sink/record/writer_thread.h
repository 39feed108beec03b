/* The thread that moves a recording's rows from the spool to the file: the only one that waits for the disk.
 * Any thread may call. */
#pragma once

#include "recording/disk.h"
#include "recording/recording_writer.h"
#include "sink/record/losses.h"

typedef struct gv_writer_thread gv_writer_thread;

/* The writer thread closes the disk. All the rest must outlive it. */
typedef struct {
    gv_disk *disk;
    const char *title;
    const gv_recording_shape *shape;
    bool compress;
    gv_spool *spool;
    size_t hold_limit; /* the most bytes that may wait for a trigger */
    bool hold;         /* rows wait in the spool until gv_writer_thread_keep_from lets them go */
    gv_losses *losses;
    gv_engine *engine; /* for events, or NULL */
} gv_writer_thread_job;

typedef enum {
    GV_WRITER_THREAD_OPENING,
    GV_WRITER_THREAD_WRITING,
    GV_WRITER_THREAD_DONE
} gv_writer_thread_stage;

/* On failure the disk stays the caller's. */
gv_writer_thread *gv_writer_thread_new(const gv_writer_thread_job *job, GError **error);

/* Ends the recording and waits for its file to be closed. */
void gv_writer_thread_free(gv_writer_thread *writer_thread);

/* Frames and results from before `start` are thrown away. With `hold`, later ones wait in the spool. */
void gv_writer_thread_keep_from(gv_writer_thread *writer_thread, gv_row_key start, bool hold);

/* At this gv_clock_steady() time the spool is closed, and the file once it is empty. */
void gv_writer_thread_end_at(gv_writer_thread *writer_thread, int64_t time);

/* Waits up to the time-out for a stage, and returns the present one. */
gv_writer_thread_stage gv_writer_thread_await(gv_writer_thread *writer_thread, gv_writer_thread_stage stage,
                                              int64_t timeout_ns);

/* False, with the reason, if the file has failed. */
bool gv_writer_thread_check(gv_writer_thread *writer_thread, GError **error);

/* Adds written, bytes, bytes_per_s, buffered_bytes, free_bytes, full and full_in_s. */
void gv_writer_thread_status(gv_writer_thread *writer_thread, cJSON *record);
