/* One message of a stream source, checked. Any thread. */
#pragma once

#include "base/image.h"
#include "net/wire.h"

typedef struct {
    gv_wire_message *message; /* owns the pixels */
    gv_image_layout layout;
    uint64_t frame_id; /* these three are 0 where the header has none */
    int64_t time_ns, camera_ns;
    int64_t seq; /* -1 where it has none */
} gv_stream_frame;

/* Reads [frame][header][image], and for a pair [image_1]. After success the caller frees frame->message. */
bool gv_stream_frame_parse(GPtrArray *parts, gv_stream_frame *frame, GError **error);
