/* What the kinds of source share, for the files of this folder alone. A kind embeds gv_source as its first
 * member. */
#pragma once

#include "source/source.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    /* These run without the lock. The ring is in place during start and until stop has returned. */
    void (*start)(gv_source *source);
    void (*stop)(gv_source *source);
    void (*free)(gv_source *source);  /* ends the kind's threads */
    void (*clear)(gv_source *source); /* frees its members; NULL if `free` does */

    /* These run with it held and never wait. `poll` may bring forward the time at which it is asked again. */
    gv_source_event (*poll)(gv_source *source, gv_capture *capture, int64_t *again_at, GError **error);
    void (*release)(gv_source *source, int slot);
    void (*rewind)(gv_source *source); /* these two may be NULL */
    void (*seek)(gv_source *source, int64_t position, const char *after);
    void (*status)(gv_source *source, cJSON *status);

    /* If not NULL, stands in for a wait on `pending`. It lets go of the lock meanwhile. */
    void (*wait)(gv_source *source, int64_t deadline);
} gv_source_ops;

struct gv_source {
    const gv_source_ops *ops;
    gv_source_type type;
    atomic_int references;
    gv_source *parts[2]; /* of two cameras, whose locks nest inside this one's; else NULL */

    pthread_mutex_t lock;   /* guards what follows, and the kind's own state */
    pthread_cond_t pending; /* signalled when `poll` may have something new */
    bool woken;
    bool known; /* whether `info` holds anything */
    gv_source_info info;
    gv_source_info ring_info; /* as last described, which is what the ring was made for */
    void **slots;             /* NULL while stopped */
    int slot_count;
    bool owns_slots;

    char *wait_reason; /* NULL unless waiting */
    bool wait_told, layout_told;
    bool consumer_waits; /* it was told to wait, and not yet that the wait is over */
};

/* A zeroed source of `bytes`, the size of the kind's struct. */
void *gv_source_alloc(size_t bytes, const gv_source_ops *ops, gv_source_type type);

/* For a thread that may outlive gv_source_free. `clear` runs before the last reference goes. */
void gv_source_ref(gv_source *source);
void gv_source_unref(gv_source *source);

/* With the lock held: the frames to come are like this. The consumer is told if its ring does not serve. */
void gv_source_announce(gv_source *source, const gv_source_info *info);

/* With the lock held: says why no frames can come, or with NULL that they can again. */
void gv_source_await(gv_source *source, const char *reason);

/* With the lock held: waits until `condition` is signalled or gv_clock_steady() reaches the deadline. */
void gv_source_wait(gv_source *source, pthread_cond_t *condition, int64_t deadline);

/* The description of frames that fill their slots exactly. */
gv_source_info gv_source_info_of(const gv_image_layout *layout, bool lossless, int64_t frames);

/* With the lock held: whether the ring last described serves the frames last announced. */
bool gv_source_ring_fits(const gv_source *source);

gv_source *gv_simulator_open(const gv_source_params *params, GError **error);
gv_source *gv_files_open(const gv_source_params *params, GError **error);
gv_source *gv_camera_open(const gv_source_params *params, GError **error);
gv_source *gv_cameras_source_open(const gv_source_params *params, GError **error); /* one camera, or two */
gv_source *gv_stream_open(const gv_source_params *params, GError **error);
