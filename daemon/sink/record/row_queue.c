#include "sink/record/row_queue.h"

#include "sink/record/timeline.h"

#include <string.h>

enum { LEAST_FRAMES = 8, CONTEXT_BYTES = 512 << 10, ITEMS_A_FRAME = 5 };

struct gv_row_queue {
    gv_recording_shape *shape;
    gv_spool *spool;
    gv_losses *losses;
    gv_writer_thread *writer_thread;
    size_t spare[GV_TABLE_COUNT]; /* what a table's rows leave free for more precious ones */
};

static size_t frame_cost(const gv_recording_shape *shape) {
    size_t bytes = sizeof(gv_spool_item) * 2 * ITEMS_A_FRAME;
    for (int table = GV_TABLE_FRAMES; table < GV_TABLE_GAPS; table++)
        bytes += gv_table_follows_frames(table) ? gv_array_list_bytes(&shape->columns[table]) : 0;
    return bytes;
}

/* Generous: a state may hold working references and all warp parameters. Untouched pages cost nothing. */
static size_t state_cost(const gv_recording_shape *shape) {
    const gv_array_list *images = &shape->columns[GV_TABLE_REFERENCE];
    size_t samples = images->count ? gv_array_elements(&images->items[0]) : 0;
    return 16 * samples + 8 * gv_array_list_bytes(&shape->columns[GV_TABLE_FIELD]);
}

gv_row_queue *gv_row_queue_new(gv_disk *disk, gv_spool *spool, const char *title, gv_recording_shape *shape,
                               const gv_record_options *options, gv_engine *engine, GError **error) {
    size_t frame = frame_cost(shape), state = state_cost(shape);
    size_t buffer = MAX(options->buffer_bytes, LEAST_FRAMES * frame + state + 2 * (size_t)CONTEXT_BYTES);
    size_t held_frames =
        options->pre_trigger ? options->pre_trigger + gv_checkpoint_interval(options) + 1 : 0;
    size_t held = held_frames ? held_frames * frame + 4 * state : 0;

    gv_row_queue *row_queue = g_new0(gv_row_queue, 1);
    row_queue->shape = shape;
    row_queue->spare[GV_TABLE_FRAMES] = CONTEXT_BYTES + buffer / 8;
    for (int table = GV_TABLE_GAUGES; table <= GV_TABLE_SAMPLES; table++)
        row_queue->spare[table] = CONTEXT_BYTES + (table == GV_TABLE_FIELD ? buffer / 16 : 0);
    row_queue->spare[GV_TABLE_MATCHES] = row_queue->spare[GV_TABLE_FIELD];
    row_queue->losses = gv_losses_new(engine, title);
    row_queue->spool = spool;
    gv_writer_thread_job job = {.disk = disk,
                                .title = title,
                                .shape = shape,
                                .compress = options->compress,
                                .spool = row_queue->spool,
                                .hold_limit = held + buffer / 4,
                                .hold = options->trigger != GV_TRIGGER_NONE,
                                .losses = row_queue->losses,
                                .engine = engine};
    if (!gv_spool_grow(spool, buffer + held, error) ||
        !(row_queue->writer_thread = gv_writer_thread_new(&job, error)))
        g_clear_pointer(&row_queue, gv_row_queue_free);
    return row_queue;
}

void gv_row_queue_free(gv_row_queue *row_queue) {
    if (!row_queue)
        return;
    gv_writer_thread_free(row_queue->writer_thread);

    gv_losses_free(row_queue->losses);
    gv_recording_shape_free(row_queue->shape);
    g_free(row_queue);
}

gv_writer_thread *gv_row_queue_writer_thread(const gv_row_queue *row_queue) {
    return row_queue->writer_thread;
}

gv_losses *gv_row_queue_losses(const gv_row_queue *row_queue) {
    return row_queue->losses;
}

const gv_recording_shape *gv_row_queue_shape(const gv_row_queue *row_queue) {
    return row_queue->shape;
}

static gv_spool_item *reserve(gv_row_queue *row_queue, const gv_row_address *to, size_t size, bool wait) {
    gv_spool_item *item = gv_spool_reserve(row_queue->spool, size, row_queue->spare[to->table], wait);
    if (item)
        item->to = *to;
    else if (!gv_spool_closed(row_queue->spool))
        gv_losses_add_row(row_queue->losses, to, GV_GAP_SLOW_DISK);
    return item;
}

bool gv_row_queue_image(gv_row_queue *row_queue, const gv_row_address *to, const gv_image *image,
                        const gv_frame_info *frame, bool wait) {
    size_t bytes = gv_layout_bytes(&image->layout);
    gv_spool_item *item = reserve(row_queue, to, bytes + GV_STAMP_BYTES, wait);
    if (!item)
        return false;
    item->layout = image->layout;
    memcpy(item->bytes, image->data, bytes);
    gv_shape_pack_stamp(frame, item->bytes + bytes);
    gv_spool_publish(row_queue->spool, item);
    return true;
}

bool gv_row_queue_results(gv_row_queue *row_queue, const gv_row_address *to, const gv_message *message,
                          bool wait) {
    const gv_array_list *columns = &row_queue->shape->columns[to->table];
    gv_spool_item *item =
        columns->count ? reserve(row_queue, to, gv_array_list_bytes(columns), wait) : nullptr;
    if (!item)
        return false;
    gv_shape_pack(columns, message, item->bytes);
    gv_spool_publish(row_queue->spool, item);
    return true;
}

bool gv_row_queue_bytes(gv_row_queue *row_queue, const gv_row_address *to, const void *bytes, size_t size,
                        bool wait) {
    gv_spool_item *item = reserve(row_queue, to, size, wait);
    if (!item)
        return false;
    if (size > 0)
        memcpy(item->bytes, bytes, size);
    gv_spool_publish(row_queue->spool, item);
    return true;
}
