/* The camera source's state, for the files of this folder alone.
 *
 * Calls into Aravis may block for seconds. They are made with device_lock held, by the state saver thread or
 * by a request's thread, and never with the source's lock, which nests inside it. Aravis's own stream thread
 * takes the source's lock alone. */
#pragma once

#include "source/driver.h"

#include <arv.h>

typedef struct {
    gv_source source;
    gv_source_params params; /* they borrow from params.settings, to which it holds a reference */
    int64_t opened_at;

    /* Under device_lock. */
    pthread_mutex_t device_lock;
    char *name;
    ArvCamera *device; /* NULL while there is none */
    int packet_limit;  /* lowered once larger packets have failed to arrive */
    int64_t facts_at;  /* when those that change unasked were last read */

    /* Under stream_lock, which nests between the other two and is never held while waiting for a GigE camera.
     */
    pthread_mutex_t stream_lock;
    bool attached; /* whether the stream may write to slots */

    /* Under the source's lock. */
    pthread_cond_t changed; /* signalled for the state saver, and by it */
    bool quit, finished;
    bool connected;
    bool control_lost;
    bool remeasure;      /* a frame had another layout than was announced */
    bool starved;        /* the wait lasts until a whole frame comes */
    int padding;         /* as last seen after each row, or -1 */
    ArvStream *stream;   /* changed with all three locks held */
    bool gige;           /* likewise */
    bool receiving;      /* the stream belongs to the present run */
    bool *lent;          /* for each slot, whether it is queued or handed out; NULL while stopped */
    ArvBuffer **buffers; /* for each slot while receiving */
    GArray *events;      /* of gv_capture: frames, and drops where `dropped` is not 0 */
    int64_t last_frame_at, patience_ns;
    uint64_t frame_id, camera_frame_id;
    uint64_t failures; /* since the last whole frame */
    bool counts_gaps;  /* a whole frame has come on this stream */
    bool delivered;    /* or on any */
    uint64_t connections, streams;
    cJSON *facts;
    cJSON *changes;     /* features that requests have set, for the camera's return */
    bool changes_await; /* they were adopted, and no frame may be taken before they are applied */
} gv_camera;

/* camera.c, with device_lock held. */

/* Reads the layout, rate and facts afresh. */
bool gv_camera_refresh(gv_camera *camera, GError **error);

/* Reads only the facts that change unasked. */
void gv_camera_update_facts(gv_camera *camera);

/* Begins or ends acquisition, whichever the ring calls for. */
bool gv_camera_follow_ring(gv_camera *camera, GError **error);

/* acquisition.c */

/* With device_lock held. */
bool gv_acquisition_begin(gv_camera *camera, GError **error);
void gv_acquisition_end(gv_camera *camera);

/* With no lock held: makes a GigE stream let go of the slots, without a word to the camera. */
void gv_acquisition_detach(gv_camera *camera);

/* With the source's lock held. */
void gv_acquisition_give(gv_camera *camera, int slot);

/* With device_lock held and acquisition ended: drops the frames that have not been handed out. */
void gv_acquisition_discard(gv_camera *camera);

/* The bytes of socket buffer that the system grants to a GigE stream. */
int gv_acquisition_socket_buffer(void);

/* requests.c */

/* Refuses parameters that the camera, which must be the one that they name, is sure not to take. */
bool gv_camera_vet(gv_camera *camera, const gv_source_params *params, GError **error);
