/* The tables that a recording of the engine's output has, and how a message becomes one of their rows.
 * Any thread. */
#pragma once

#include "recording/recording_writer.h"
#include "sink/record/options.h"

/* Owned by the caller. With no layout in the overview, it has no tables of images. */
gv_recording_shape *gv_shape_of(const gv_overview *overview, const gv_record_options *options);

/* A row of frames or results ends with these columns: frame_id, camera_time_ns, generation and
 * taken_ns. */
enum { GV_STAMP_COLUMNS = 4, GV_STAMP_BYTES = GV_STAMP_COLUMNS * sizeof(int64_t) };
void gv_shape_pack_stamp(const gv_frame_info *frame, uint8_t *to);

/* Copies the message's arrays and attributes that have columns, and then the stamp. An array that is shorter
 * than its column is followed by NaN, or by zeros. */
void gv_shape_pack(const gv_array_list *columns, const gv_message *message, uint8_t *to);

/* Whether the image, once unpacked, is a row of a table with these columns. */
bool gv_shape_holds(const gv_array_list *columns, const gv_image_layout *layout);
