#include "sink/record/writer_thread.h"

#include "base/clock.h"
#include "base/image_array.h"
#include "base/sync.h"
#include "compute/unpack.h"

#include <math.h>
#include <string.h>

enum { COMMIT_NS = 200000000 };
constexpr double RATE_MEMORY_S = 5;

struct gv_writer_thread {
    gv_writer_thread_job job;
    pthread_t thread;

    /* The thread's own. */
    gv_recording_writer *writer;
    GByteArray *unpacked;
    bool uncommitted;
    int64_t committed_at, full_since, gaps_due;
    double recent_bytes, recent_seconds;

    pthread_mutex_t lock;
    pthread_cond_t advanced;
    gv_writer_thread_stage stage;
    gv_row_key start;
    bool hold, full;
    int64_t end_at, written, size, room;
    double rate;
    GError *failure;
};

/* Rows that describe the whole test are kept even from before a trigger, and on a full disk. */
static bool is_context(gv_table_id table) {
    return table == GV_TABLE_REFERENCE || table == GV_TABLE_MASKS || table == GV_TABLE_SETTINGS ||
           table == GV_TABLE_LOG;
}

static size_t unpacked_bytes(const gv_image_layout *layout) {
    gv_image_layout plain =
        gv_layout_plain(layout->width, layout->height, layout->dtype, gv_layout_samples(layout));
    plain.pair = layout->pair;
    return gv_layout_bytes(&plain);
}

static bool needs_unpacking(const gv_image_layout *layout) {
    return layout->width > 0 &&
           (layout->packing != GV_PACKING_PLAIN || gv_layout_bytes(layout) != unpacked_bytes(layout));
}

/* The item's bytes as the file's columns hold them. */
static const uint8_t *row_bytes(gv_writer_thread *writer_thread, gv_spool_item *item, size_t *size) {
    *size = item->size;
    if (!needs_unpacking(&item->layout))
        return item->bytes;
    size_t packed = gv_layout_bytes(&item->layout), plain = unpacked_bytes(&item->layout);
    *size = plain + item->size - packed;
    g_byte_array_set_size(writer_thread->unpacked, *size);
    for (int view = 0, views = gv_layout_views(&item->layout); view < views; view++) {
        gv_image each = gv_image_view(&(gv_image){item->layout, item->bytes}, view);
        gv_image_unpack(&each, writer_thread->unpacked->data + plain / (size_t)views * (size_t)view);
    }
    memcpy(writer_thread->unpacked->data + plain, item->bytes + packed, item->size - packed);
    return writer_thread->unpacked->data;
}

static bool write_item(gv_writer_thread *writer_thread, gv_spool_item *item, GError **error) {
    size_t size = 0;
    const uint8_t *bytes = row_bytes(writer_thread, item, &size);
    writer_thread->uncommitted = true;
    if (gv_disk_claim(writer_thread->job.disk, size, is_context(item->to.table))) {
        if (item->to.table == GV_TABLE_FRAMES)
            writer_thread->full_since = 0;
        return gv_recording_writer_append(writer_thread->writer, item->to.table, item->to.key, bytes, size,
                                          error);
    }
    if (!writer_thread->full_since)
        writer_thread->full_since = gv_clock_steady();
    gv_losses_add_row(writer_thread->job.losses, &item->to, GV_GAP_FULL_DISK);
    return true;
}

static bool write_gaps(gv_writer_thread *writer_thread, GError **error) {
    g_autoptr(GArray) gaps = gv_losses_take_gaps(writer_thread->job.losses);
    for (guint i = 0; i < gaps->len; i++) {
        const gv_gap *gap = &g_array_index(gaps, gv_gap, i);
        writer_thread->uncommitted = true;
        if (gv_disk_claim(writer_thread->job.disk, sizeof *gap, true) &&
            !gv_recording_writer_append(writer_thread->writer, GV_TABLE_GAPS, gap->first, &gap->last_seq,
                                        sizeof *gap - sizeof gap->first, error))
            return false;
    }
    return true;
}

static int64_t frames_written(const gv_writer_thread *writer_thread) {
    if (writer_thread->job.shape->columns[GV_TABLE_FRAMES].count > 0)
        return gv_recording_writer_rows(writer_thread->writer, GV_TABLE_FRAMES);
    return MAX(gv_recording_writer_rows(writer_thread->writer, GV_TABLE_GAUGES),
               gv_recording_writer_rows(writer_thread->writer, GV_TABLE_FIELD));
}

static void update_figures(gv_writer_thread *writer_thread, int64_t now) {
    gv_disk *disk = writer_thread->job.disk;
    int64_t size = gv_disk_size(disk), room = gv_disk_room(disk), written = gv_disk_durable(disk);
    double seconds = (double)(now - writer_thread->committed_at) * 1e-9, fade = exp(-seconds / RATE_MEMORY_S);
    if (writer_thread->committed_at) {
        writer_thread->recent_bytes =
            writer_thread->recent_bytes * fade + (double)(size - writer_thread->size);
        writer_thread->recent_seconds = writer_thread->recent_seconds * fade + seconds;
    }
    writer_thread->committed_at = now;
    pthread_mutex_lock(&writer_thread->lock);
    writer_thread->rate =
        writer_thread->recent_seconds > 0 ? writer_thread->recent_bytes / writer_thread->recent_seconds : 0;
    writer_thread->size = size;
    writer_thread->room = room;
    writer_thread->written = written;
    writer_thread->full = writer_thread->full_since != 0;
    pthread_mutex_unlock(&writer_thread->lock);
}

static bool commit(gv_writer_thread *writer_thread, bool with_gaps, GError **error) {
    int64_t now = gv_clock_steady();
    if (!gv_disk_check(writer_thread->job.disk, error))
        return false;
    if (writer_thread->full_since &&
        gv_disk_room(writer_thread->job.disk) > 2 * writer_thread->room + (1 << 20))
        writer_thread->full_since = 0;
    if (with_gaps && (!writer_thread->full_since || now >= writer_thread->gaps_due)) {
        /* On a full disk the gap is brought up to date ever more rarely, so that its margin lasts. */
        writer_thread->gaps_due = writer_thread->full_since ? now + (now - writer_thread->full_since) / 8 : 0;
        if (!write_gaps(writer_thread, error))
            return false;
    }
    if (writer_thread->uncommitted &&
        (!gv_recording_writer_flush(writer_thread->writer, error) ||
         !gv_disk_commit(writer_thread->job.disk, frames_written(writer_thread), error)))
        return false;
    writer_thread->uncommitted = false;
    update_figures(writer_thread, now);
    return true;
}

typedef struct {
    gv_row_key start;
    bool hold, ending;
} orders;

static orders read_orders(gv_writer_thread *writer_thread) {
    pthread_mutex_lock(&writer_thread->lock);
    orders now = {writer_thread->start, writer_thread->hold, gv_clock_steady() >= writer_thread->end_at};
    pthread_mutex_unlock(&writer_thread->lock);
    now.hold = now.hold && !now.ending;
    return now;
}

/* Writes or discards the oldest item, or else waits a little. */
static bool advance(gv_writer_thread *writer_thread, const orders *now, GError **error) {
    gv_spool *spool = writer_thread->job.spool;
    gv_spool_item *item = gv_spool_peek(spool);
    /* The first frame's force lies between samples, of which one came before it. */
    bool timeless = item && item->to.table == GV_TABLE_SAMPLES && !writer_thread->job.hold;
    bool expired = item && !timeless &&
                   (gv_row_key_compare(item->to.moment, now->start) < 0 ||
                    (now->hold && gv_spool_used(spool) > writer_thread->job.hold_limit));
    if (!item || (now->hold && !expired && !is_context(item->to.table))) {
        gv_spool_doze(spool);
        return true;
    }
    bool ok = (expired && !is_context(item->to.table)) || write_item(writer_thread, item, error);
    gv_spool_pop(spool);
    return ok;
}

static bool write_all(gv_writer_thread *writer_thread, GError **error) {
    for (;;) {
        orders now = read_orders(writer_thread);
        if (now.ending)
            gv_spool_close(writer_thread->job.spool);
        bool finished = now.ending && gv_spool_used(writer_thread->job.spool) == 0;
        if (finished || gv_clock_steady() - writer_thread->committed_at >= COMMIT_NS) {
            gv_losses_forget_before(writer_thread->job.losses, now.start);
            writer_thread->gaps_due = finished ? 0 : writer_thread->gaps_due;
            if (!commit(writer_thread, !now.hold, error))
                return false;
        }
        if (finished)
            return true;
        if (!advance(writer_thread, &now, error))
            return false;
    }
}

static void enter_stage(gv_writer_thread *writer_thread, gv_writer_thread_stage stage) {
    pthread_mutex_lock(&writer_thread->lock);
    writer_thread->stage = stage;
    pthread_cond_broadcast(&writer_thread->advanced);
    pthread_mutex_unlock(&writer_thread->lock);
}

static void empty_spool(gv_spool *spool) {
    gv_spool_close(spool);
    while (gv_spool_used(spool) > 0) {
        if (gv_spool_peek(spool))
            gv_spool_pop(spool);
        else
            gv_spool_doze(spool);
    }
}

static void announce_end(gv_writer_thread *writer_thread, const GError *failure) {
    const gv_writer_thread_job *job = &writer_thread->job;
    cJSON *details = cJSON_CreateObject();
    cJSON_AddStringToObject(details, "name", job->title);
    cJSON_AddNumberToObject(details, "written", (double)writer_thread->written);
    gv_losses_status(job->losses, details);
    int64_t lost = gv_losses_total(job->losses);
    if (failure)
        gv_engine_event(job->engine, GV_EVENT_ERROR, "record_failed", details, "the recording %s failed: %s",
                        job->title, failure->message);
    else
        gv_engine_event(job->engine, lost ? GV_EVENT_WARNING : GV_EVENT_INFO, "record_stop", details,
                        "the recording %s ended with %" G_GINT64_FORMAT " frames%s", job->title,
                        writer_thread->written, lost ? ", and has gaps" : "");
}

static void close_file(gv_writer_thread *writer_thread, GError *failure) {
    int64_t count = writer_thread->writer ? frames_written(writer_thread) : 0,
            durable = gv_disk_durable(writer_thread->job.disk);
    if (!gv_disk_check(writer_thread->job.disk, nullptr))
        durable = 0;
    if (writer_thread->writer)
        gv_recording_writer_close(writer_thread->writer, failure ? nullptr : &failure);
    gv_disk_close(writer_thread->job.disk, failure ? nullptr : &failure);
    pthread_mutex_lock(&writer_thread->lock);
    writer_thread->written = failure ? durable : count;
    writer_thread->rate = 0;
    writer_thread->failure = failure;
    pthread_mutex_unlock(&writer_thread->lock);
}

static void *run(void *data) {
    gv_writer_thread *writer_thread = data;
    const gv_writer_thread_job *job = &writer_thread->job;
    GError *failure = nullptr;
    pthread_setname_np(pthread_self(), "gv-record");
    writer_thread->writer =
        gv_recording_writer_new(gv_disk_path(job->disk), job->title, job->shape, job->compress, &failure);
    writer_thread->uncommitted = true;
    if (writer_thread->writer && commit(writer_thread, false, &failure)) {
        enter_stage(writer_thread, GV_WRITER_THREAD_WRITING);
        write_all(writer_thread, &failure);
    }
    empty_spool(job->spool);
    close_file(writer_thread, failure);
    g_clear_pointer(&writer_thread->unpacked, g_byte_array_unref);
    if (job->engine)
        announce_end(writer_thread, writer_thread->failure);
    enter_stage(writer_thread, GV_WRITER_THREAD_DONE);
    return nullptr;
}

gv_writer_thread *gv_writer_thread_new(const gv_writer_thread_job *job, GError **error) {
    gv_writer_thread *writer_thread = g_new(gv_writer_thread, 1);
    *writer_thread = (gv_writer_thread){.job = *job,
                                        .unpacked = g_byte_array_new(),
                                        .lock = PTHREAD_MUTEX_INITIALIZER,

                                        .hold = job->hold,
                                        .end_at = INT64_MAX};
    gv_cond_init(&writer_thread->advanced);
    if (pthread_create(&writer_thread->thread, nullptr, run, writer_thread) == 0)
        return writer_thread;
    gv_error_set(error, GV_ERROR_MEMORY, "cannot start the recording's thread");
    g_byte_array_unref(writer_thread->unpacked);
    g_free(writer_thread);
    return nullptr;
}

void gv_writer_thread_free(gv_writer_thread *writer_thread) {
    if (!writer_thread)
        return;
    gv_writer_thread_end_at(writer_thread, 0);
    pthread_join(writer_thread->thread, nullptr);
    g_clear_error(&writer_thread->failure);
    g_free(writer_thread);
}

void gv_writer_thread_keep_from(gv_writer_thread *writer_thread, gv_row_key start, bool hold) {
    pthread_mutex_lock(&writer_thread->lock);
    writer_thread->start = start;
    writer_thread->hold = hold;
    pthread_mutex_unlock(&writer_thread->lock);
}

void gv_writer_thread_end_at(gv_writer_thread *writer_thread, int64_t time) {
    pthread_mutex_lock(&writer_thread->lock);
    writer_thread->end_at = MIN(writer_thread->end_at, time);
    pthread_mutex_unlock(&writer_thread->lock);
}

gv_writer_thread_stage gv_writer_thread_await(gv_writer_thread *writer_thread, gv_writer_thread_stage stage,
                                              int64_t timeout_ns) {
    int64_t deadline = gv_clock_steady() + timeout_ns;
    pthread_mutex_lock(&writer_thread->lock);
    while (writer_thread->stage < stage && timeout_ns > 0 &&
           gv_cond_wait_until(&writer_thread->advanced, &writer_thread->lock, deadline))
        continue;
    gv_writer_thread_stage reached = writer_thread->stage;
    pthread_mutex_unlock(&writer_thread->lock);
    return reached;
}

bool gv_writer_thread_check(gv_writer_thread *writer_thread, GError **error) {
    pthread_mutex_lock(&writer_thread->lock);
    bool ok = !writer_thread->failure;
    if (!ok)
        g_propagate_error(error, g_error_copy(writer_thread->failure));
    pthread_mutex_unlock(&writer_thread->lock);
    return ok;
}

void gv_writer_thread_status(gv_writer_thread *writer_thread, cJSON *record) {
    cJSON_AddNumberToObject(record, "buffered_bytes", (double)gv_spool_used(writer_thread->job.spool));
    pthread_mutex_lock(&writer_thread->lock);
    cJSON_AddNumberToObject(record, "written", (double)writer_thread->written);
    cJSON_AddNumberToObject(record, "bytes", (double)writer_thread->size);
    cJSON_AddNumberToObject(record, "bytes_per_s", round(writer_thread->rate));
    cJSON_AddNumberToObject(record, "free_bytes", (double)writer_thread->room);
    cJSON_AddBoolToObject(record, "full", writer_thread->full);
    if (writer_thread->full || writer_thread->rate >= 1)
        cJSON_AddNumberToObject(
            record, "full_in_s",
            writer_thread->full ? 0 : round((double)writer_thread->room / writer_thread->rate));
    else
        cJSON_AddNullToObject(record, "full_in_s");
    pthread_mutex_unlock(&writer_thread->lock);
}
