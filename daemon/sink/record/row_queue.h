/* The way into one recording's file: it copies rows into a spool, counts those that do not fit, and owns the
 * writer thread that writes them. Any thread may put rows, those of one table in order. */
#pragma once

#include "sink/record/shape.h"
#include "sink/record/writer_thread.h"

typedef struct gv_row_queue gv_row_queue;

/* Takes the shape and, unless it fails, the disk. The spool, which it may enlarge, and the title must
 * outlive it. The engine may be NULL. */
gv_row_queue *gv_row_queue_new(gv_disk *disk, gv_spool *spool, const char *title, gv_recording_shape *shape,
                               const gv_record_options *options, gv_engine *engine, GError **error);
void gv_row_queue_free(gv_row_queue *row_queue);

gv_writer_thread *gv_row_queue_writer_thread(const gv_row_queue *row_queue);
gv_losses *gv_row_queue_losses(const gv_row_queue *row_queue);
const gv_recording_shape *gv_row_queue_shape(const gv_row_queue *row_queue);

/* With `wait`, these wait for room instead of losing the row. A loss may raise an event, so hold no lock that
 * a sink needs. */
bool gv_row_queue_image(gv_row_queue *row_queue, const gv_row_address *to, const gv_image *image,
                        const gv_frame_info *frame, bool wait);
bool gv_row_queue_results(gv_row_queue *row_queue, const gv_row_address *to, const gv_message *message,
                          bool wait);
bool gv_row_queue_bytes(gv_row_queue *row_queue, const gv_row_address *to, const void *bytes, size_t size,
                        bool wait);
