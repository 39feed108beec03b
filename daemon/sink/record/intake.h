/* The way into one recording's file: it copies rows into a spool, counts those that do not fit, and owns the
 * scribe that writes them. Any thread may put rows, those of one table in order. */
#pragma once

#include "sink/record/scribe.h"
#include "sink/record/shape.h"

typedef struct gv_intake gv_intake;

/* Takes the shape and, unless it fails, the disk. The spool, which it may enlarge, and the title must
 * outlive it. The engine may be NULL. */
gv_intake *gv_intake_new(gv_disk *disk, gv_spool *spool, const char *title, gv_recording_shape *shape,
                         const gv_record_options *options, gv_engine *engine, GError **error);
void gv_intake_free(gv_intake *intake);

gv_scribe *gv_intake_scribe(const gv_intake *intake);
gv_losses *gv_intake_losses(const gv_intake *intake);
const gv_recording_shape *gv_intake_shape(const gv_intake *intake);

/* With `wait`, these wait for room instead of losing the row. A loss may raise an event, so hold no lock that
 * a sink needs. */
bool gv_intake_image(gv_intake *intake, const gv_row_address *to, const gv_image *image,
                     const gv_frame_info *frame, bool wait);
bool gv_intake_results(gv_intake *intake, const gv_row_address *to, const gv_message *message, bool wait);
bool gv_intake_bytes(gv_intake *intake, const gv_row_address *to, const void *bytes, size_t size, bool wait);
