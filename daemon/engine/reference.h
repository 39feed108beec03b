/* The reference image, kept in host memory so that it outlives plans, rings and connections. It is the object
 * of a gv_shared, and does not change once made. */
#pragma once

#include "base/shared.h"
#include "engine/message.h"
#include "source/pose.h"

typedef struct {
    int64_t serial; /* from 1 */
    gv_image image;
    gv_frame_info info;
    bool given;     /* by a client, not taken from the source */
    bool simulated; /* `pose` holds the truth */
    gv_pose pose;
} gv_reference;

/* Copies the reference and its pixels. */
gv_shared *gv_reference_keep(const gv_reference *reference, GError **error);
