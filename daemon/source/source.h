/* Where frames come from: a camera, files, the simulator or a stream, all driven the same way.
 *
 *     open -> [next until GV_SOURCE_LAYOUT] -> describe -> start -> (next, release)* -> stop -> ... -> free
 *
 * A slot of the ring is the source's from start until gv_source_next hands it out, and again after
 * gv_source_release. One thread at a time drives a source; the calls marked "any thread" may run beside it.
 * No call waits for a camera that does not answer. */
#pragma once

#include "base/error.h"
#include "base/image.h"
#include "base/test_time.h"
#include "source/params.h"
#include "source/pose.h"

#include <cjson/cJSON.h>
#include <stdint.h>

typedef struct gv_source gv_source;

enum { GV_SOURCE_NAME_MAX = 256 };

typedef struct {
    gv_image_layout layout;
    size_t slot_bytes; /* at least the layout's bytes: a camera may append chunk data */
    size_t alignment;  /* of a slot's address; never above a page */
    bool lossless;     /* the source waits for a free slot, so the engine may wait for its sinks */
    int64_t frames;    /* how many a run will deliver, for a progress bar; -1 if open-ended */
} gv_source_info;

typedef enum {
    GV_DROP_OVERRUN,    /* no slot was free, or the frame never arrived */
    GV_DROP_INCOMPLETE, /* packets were lost, or the size was wrong */
    GV_DROP_INVALID,    /* an unreadable file, or a stream message that was refused */
    GV_DROP_UNPAIRED,   /* only one of two cameras delivered it */
    GV_DROP_COUNT
} gv_drop_cause;

extern const char *const gv_drop_cause_names[GV_DROP_COUNT];

typedef enum {
    GV_SOURCE_IDLE,    /* the time ran out, or gv_source_wake was called */
    GV_SOURCE_FRAME,   /* the capture holds a frame: release its slot when done with it */
    GV_SOURCE_DROPPED, /* `dropped` frames were lost to `cause`; *error is set for GV_DROP_INVALID alone */
    GV_SOURCE_WAITING, /* the camera is absent or unusable, and *error says why; the source keeps trying */
    GV_SOURCE_RESUMED, /* it is back with the same layout, and frames follow by themselves */
    GV_SOURCE_LAYOUT,  /* the layout became known or changed: stop, describe, make a ring, start. Ends a wait
                        */
    GV_SOURCE_END,     /* the files are used up */
    GV_SOURCE_FAILED,  /* *error says why no more frames can come */
} gv_source_event;

typedef struct {
    int slot;
    gv_image image;     /* its data lies in the slot */
    uint64_t frame_id;  /* the source's own count, from 1; it never wraps */
    int64_t time_ns;    /* since 1970: the arrival, or the original time of a recorded or streamed frame */
    int64_t arrival_ns; /* gv_clock_steady() when the frame was complete, for latency */
    int64_t camera_ns;  /* the camera's own clock; 0 if there is none */
    int64_t position;   /* files and the simulator: 1 + the frame's index in the run; else 0 */
    bool from_file;     /* then the test's own time is not time_ns, but: */
    int64_t taken_ns;   /* perhaps GV_UNTIMED */
    bool simulated;     /* `pose` holds the truth */
    gv_pose pose;
    char name[GV_SOURCE_NAME_MAX];       /* files: a stem that no other frame of the run has; else empty */
    const struct gv_replay_hint *replay; /* recordings: valid until the slot is released; else NULL */
    bool repeats_reference; /* a lone pair of files is given twice, so that its shape is measured */
    struct {
        uint64_t stream; /* grows whenever acquisition begins anew, after which ids and clock may restart */
        int64_t exposure_ns; /* 0 if unknown */
        bool free_running;
    } camera;

    uint64_t dropped; /* these two for GV_SOURCE_DROPPED */
    gv_drop_cause cause;
} gv_capture;

/* Copies what it needs of the parameters. An absent camera is no error: the source waits for it. Several
 * sources may be open on one camera or endpoint, so that a new one can be made before the old one is freed;
 * the new one gets going once the old one is gone. */
gv_source *gv_source_open(const gv_source_params *params, GError **error);
void gv_source_free(gv_source *source);

/* False while the layout is unknown: a camera not yet reached, a stream before its first frame. */
bool gv_source_describe(gv_source *source, gv_source_info *info);

/* Starts capturing into `count` slots of the slot_bytes last described. The array is copied. With NULL for
 * `slots` the source allocates ordinary pages itself (the `driver` memory mode). A ring of one slot is fine.
 * Files and the simulator carry on from the frame after the last one handed out. */
bool gv_source_start(gv_source *source, void *const *slots, int count, GError **error);

/* Once it returns the source touches no slot, and has freed its own. Frames handed out need no release, but
 * finish with them first. Harmless on a stopped source. */
void gv_source_stop(gv_source *source);

/* Makes the next start of stopped files or a stopped simulator begin with the first frame. */
void gv_source_rewind(gv_source *source);

/* Makes it begin with the frame of this index instead. A watched folder, whose older images may have gone,
 * goes by `after` unless that is NULL: it begins with the image that follows the frame of that name. */
void gv_source_seek(gv_source *source, int64_t position, const char *after);

/* Waits up to timeout_ns for the next event. Frames and drops come in order, and only between start and stop;
 * a stopped source still reports WAITING, RESUMED and LAYOUT. */
gv_source_event gv_source_next(gv_source *source, int64_t timeout_ns, gv_capture *capture, GError **error);

/* Any thread, between start and stop. */
void gv_source_release(gv_source *source, int slot);

/* Makes the present or the next gv_source_next return at once. Any thread. */
void gv_source_wake(gv_source *source);

/* One camera of a source that has two; NULL for any other source. It lives as long as that. Any thread. */
gv_source *gv_source_part(gv_source *source, int view);

/* A new object for `status`: "type", and the source's own facts, such as a camera's model, why it is awaited
 * or a stream's endpoint. Any thread. */
cJSON *gv_source_status(gv_source *source);
