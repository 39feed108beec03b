/* Frames on request, for `snap` and `burst`: from the run if there is one, else captured for the purpose, in
 * which case they are neither counted nor analysed. Any thread; requests take turns. */
#pragma once

#include "engine/engine.h"

#define GV_SNAPSHOT_MAX_BYTES ((size_t)2 << 30)

typedef struct {
    int count;          /* consecutive frames; 0 for one frame and its Sobel image */
    int slot;           /* the only ring buffer to capture into, or -1 */
    gv_rectangle crop;  /* width 0 for the whole frame */
    int64_t timeout_ns; /* for each frame */
} gv_snapshot_request;

/* Adds the frames to `arrays`, whose data the caller frees with g_free even on failure, and facts to `reply`.
 */
bool gv_engine_snapshot(gv_engine *engine, const gv_snapshot_request *request, gv_array_list *arrays,
                        cJSON *reply, GError **error);

/* Ends every wait for frames, now and later, so that the process can exit. */
void gv_engine_close_snapshots(gv_engine *engine);
