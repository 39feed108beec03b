#include "sink/record/intake.h"

#include "sink/record/timeline.h"

#include <string.h>

enum { LEAST_FRAMES = 8, CONTEXT_BYTES = 512 << 10, ITEMS_A_FRAME = 4 };

struct gv_intake {
    gv_recording_shape *shape;
    gv_spool *spool;
    gv_losses *losses;
    gv_scribe *scribe;
    size_t spare[GV_TABLE_COUNT]; /* what a table's rows leave free for more precious ones */
};

static size_t frame_cost(const gv_recording_shape *shape) {
    size_t bytes = sizeof(gv_spool_item) * 2 * ITEMS_A_FRAME;
    for (int table = GV_TABLE_FRAMES; table <= GV_TABLE_CHANNELS; table++)
        bytes += gv_shape_row_bytes(&shape->columns[table]);
    return bytes;
}

/* Generous: a state may hold working references and all warp parameters. Untouched pages cost nothing. */
static size_t state_cost(const gv_recording_shape *shape) {
    const gv_array_list *images = &shape->columns[GV_TABLE_REFERENCE];
    size_t samples = images->count ? gv_array_elements(&images->items[0]) : 0;
    return 16 * samples + 8 * gv_shape_row_bytes(&shape->columns[GV_TABLE_FIELD]);
}

gv_intake *gv_intake_new(gv_disk *disk, gv_spool *spool, const char *title, gv_recording_shape *shape,
                         const gv_record_options *options, gv_engine *engine, GError **error) {
    size_t frame = frame_cost(shape), state = state_cost(shape);
    size_t buffer = MAX(options->buffer_bytes, LEAST_FRAMES * frame + state + 2 * (size_t)CONTEXT_BYTES);
    size_t held_frames =
        options->pre_trigger ? options->pre_trigger + gv_checkpoint_interval(options) + 1 : 0;
    size_t held = held_frames ? held_frames * frame + 4 * state : 0;

    gv_intake *intake = g_new0(gv_intake, 1);
    intake->shape = shape;
    intake->spare[GV_TABLE_FRAMES] = CONTEXT_BYTES + buffer / 8;
    for (int table = GV_TABLE_GAUGES; table <= GV_TABLE_SAMPLES; table++)
        intake->spare[table] = CONTEXT_BYTES + (table == GV_TABLE_FIELD ? buffer / 16 : 0);
    intake->losses = gv_losses_new(engine, title);
    intake->spool = spool;
    gv_scribe_job job = {.disk = disk,
                         .title = title,
                         .shape = shape,
                         .compress = options->compress,
                         .spool = intake->spool,
                         .hold_limit = held + buffer / 4,
                         .hold = options->trigger != GV_TRIGGER_NONE,
                         .losses = intake->losses,
                         .engine = engine};
    if (!gv_spool_grow(spool, buffer + held, error) || !(intake->scribe = gv_scribe_new(&job, error)))
        g_clear_pointer(&intake, gv_intake_free);
    return intake;
}

void gv_intake_free(gv_intake *intake) {
    if (!intake)
        return;
    gv_scribe_free(intake->scribe);

    gv_losses_free(intake->losses);
    gv_recording_shape_free(intake->shape);
    g_free(intake);
}

gv_scribe *gv_intake_scribe(const gv_intake *intake) {
    return intake->scribe;
}

gv_losses *gv_intake_losses(const gv_intake *intake) {
    return intake->losses;
}

const gv_recording_shape *gv_intake_shape(const gv_intake *intake) {
    return intake->shape;
}

static gv_spool_item *reserve(gv_intake *intake, const gv_row_address *to, size_t size, bool wait) {
    gv_spool_item *item = gv_spool_reserve(intake->spool, size, intake->spare[to->table], wait);
    if (item)
        item->to = *to;
    else if (!gv_spool_closed(intake->spool))
        gv_losses_add_row(intake->losses, to, GV_GAP_SLOW_DISK);
    return item;
}

bool gv_intake_image(gv_intake *intake, const gv_row_address *to, const gv_image *image,
                     const gv_frame_info *frame, bool wait) {
    size_t bytes = gv_layout_bytes(&image->layout);
    gv_spool_item *item = reserve(intake, to, bytes + GV_STAMP_BYTES, wait);
    if (!item)
        return false;
    item->layout = image->layout;
    memcpy(item->bytes, image->data, bytes);
    gv_shape_pack_stamp(frame, item->bytes + bytes);
    gv_spool_publish(intake->spool, item);
    return true;
}

bool gv_intake_results(gv_intake *intake, const gv_row_address *to, const gv_message *message, bool wait) {
    const gv_array_list *columns = &intake->shape->columns[to->table];
    gv_spool_item *item = columns->count ? reserve(intake, to, gv_shape_row_bytes(columns), wait) : nullptr;
    if (!item)
        return false;
    gv_shape_pack(columns, message, item->bytes);
    gv_spool_publish(intake->spool, item);
    return true;
}

bool gv_intake_bytes(gv_intake *intake, const gv_row_address *to, const void *bytes, size_t size, bool wait) {
    gv_spool_item *item = reserve(intake, to, size, wait);
    if (!item)
        return false;
    if (size > 0)
        memcpy(item->bytes, bytes, size);
    gv_spool_publish(intake->spool, item);
    return true;
}
