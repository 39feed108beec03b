/* The sink that publishes reduced images and fields for viewers, at most 30 times a second. The threads only
 * copy; a thread of the sink's own does the rest. The engine owns it.
 *
 * A viewer subscribes to "preview/X,Y,WIDTH,HEIGHT,SIZE,LAYER;ID": that crop of the frame, reduced until its
 * longer side is at most SIZE, where LAYER is `image` or `sobel`. The ID is any short text that makes the
 * subscription a new one, which is sent the last image at once. A header's "part" is `image` or `field`. */
#pragma once

#include "sink/publish/publish.h"

/* Adds the sink to an engine that is not open yet, after the publisher. */
void gv_preview_attach(gv_engine *engine, gv_publisher *publisher);
