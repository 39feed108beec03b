/* What the two halves of a session share: its life (session.c) and its messages (session_rows.c). */
#pragma once

#include "sink/record/row_queue.h"
#include "sink/record/session.h"
#include "sink/record/timeline.h"
#include "sink/record/trigger.h"

#include <pthread.h>
#include <stdatomic.h>

struct gv_session {
    char *path, *title;
    gv_engine *engine;
    gv_spool *spool;
    atomic_bool holds_clock;

    /* Held only for bookkeeping: never while a row is copied or an event raised. */
    pthread_mutex_t lock;
    gv_disk *disk;           /* until the row queue has it */
    gv_row_queue *row_queue; /* NULL until the layout is known */
    GPtrArray *early_events;
    GError *failure;
    gv_timeline timeline;
    gv_trigger trigger;
    bool lossless, running;
    int64_t linger_ns; /* how long results can trail their frame */
    int64_t masks;     /* rows of that table */
    char *mask_digest; /* of the last of them */
};

/* With the lock held: tells the writer thread what to keep, and when the last results have come. */
void gv_session_steer(gv_session *session);

/* Records the settings in force, and a mask that is new. */
void gv_session_note_settings(gv_session *session, const gv_overview *overview, const cJSON *source);
