/* The reference image, kept in host memory so that it outlives plans, rings and connections. It is the object
 * of a gv_part, and does not change once made. */
#pragma once

#include "engine/message.h"
#include "engine/part.h"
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
gv_part *gv_reference_keep(const gv_reference *reference, GError **error);

/* Whether frames of this layout can be correlated against it. */
bool gv_reference_suits(const gv_reference *reference, const gv_image_layout *layout, bool keep_colour);
