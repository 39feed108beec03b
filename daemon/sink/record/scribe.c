#include "sink/record/scribe.h"

#include "base/clock.h"
#include "base/image_array.h"
#include "base/sync.h"
#include "compute/unpack.h"

#include <math.h>
#include <string.h>

enum { COMMIT_NS = 200000000 };
constexpr double RATE_MEMORY_S = 5;

struct gv_scribe {
    gv_scribe_job job;
    pthread_t thread;

    /* The thread's own. */
    gv_recording_writer *writer;
    GByteArray *unpacked;
    bool uncommitted;
    int64_t committed_at, full_since, gaps_due;
    double recent_bytes, recent_seconds;

    pthread_mutex_t lock;
    pthread_cond_t advanced;
    gv_scribe_stage stage;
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
    return gv_layout_bytes(&plain);
}

static bool needs_unpacking(const gv_image_layout *layout) {
    return layout->width > 0 &&
           (layout->packing != GV_PACKING_PLAIN || gv_layout_bytes(layout) != unpacked_bytes(layout));
}

/* The item's bytes as the file's columns hold them. */
static const uint8_t *row_bytes(gv_scribe *scribe, gv_spool_item *item, size_t *size) {
    *size = item->size;
    if (!needs_unpacking(&item->layout))
        return item->bytes;
    size_t packed = gv_layout_bytes(&item->layout), plain = unpacked_bytes(&item->layout);
    *size = plain + item->size - packed;
    g_byte_array_set_size(scribe->unpacked, *size);
    gv_image_unpack(&(gv_image){item->layout, item->bytes}, scribe->unpacked->data);
    memcpy(scribe->unpacked->data + plain, item->bytes + packed, item->size - packed);
    return scribe->unpacked->data;
}

static bool write_item(gv_scribe *scribe, gv_spool_item *item, GError **error) {
    size_t size = 0;
    const uint8_t *bytes = row_bytes(scribe, item, &size);
    scribe->uncommitted = true;
    if (gv_disk_claim(scribe->job.disk, size, is_context(item->to.table))) {
        if (item->to.table == GV_TABLE_FRAMES)
            scribe->full_since = 0;
        return gv_recording_writer_append(scribe->writer, item->to.table, item->to.key, bytes, size, error);
    }
    if (!scribe->full_since)
        scribe->full_since = gv_clock_steady();
    gv_losses_add_row(scribe->job.losses, &item->to, GV_GAP_FULL_DISK);
    return true;
}

static bool write_gaps(gv_scribe *scribe, GError **error) {
    g_autoptr(GArray) gaps = gv_losses_take_gaps(scribe->job.losses);
    for (guint i = 0; i < gaps->len; i++) {
        const gv_gap *gap = &g_array_index(gaps, gv_gap, i);
        scribe->uncommitted = true;
        if (gv_disk_claim(scribe->job.disk, sizeof *gap, true) &&
            !gv_recording_writer_append(scribe->writer, GV_TABLE_GAPS, gap->first, &gap->last_seq,
                                        sizeof *gap - sizeof gap->first, error))
            return false;
    }
    return true;
}

static int64_t frames_written(const gv_scribe *scribe) {
    if (scribe->job.shape->columns[GV_TABLE_FRAMES].count > 0)
        return gv_recording_writer_rows(scribe->writer, GV_TABLE_FRAMES);
    return MAX(gv_recording_writer_rows(scribe->writer, GV_TABLE_GAUGES),
               gv_recording_writer_rows(scribe->writer, GV_TABLE_FIELD));
}

static void update_figures(gv_scribe *scribe, int64_t now) {
    gv_disk *disk = scribe->job.disk;
    int64_t size = gv_disk_size(disk), room = gv_disk_room(disk), written = gv_disk_durable(disk);
    double seconds = (double)(now - scribe->committed_at) * 1e-9, fade = exp(-seconds / RATE_MEMORY_S);
    if (scribe->committed_at) {
        scribe->recent_bytes = scribe->recent_bytes * fade + (double)(size - scribe->size);
        scribe->recent_seconds = scribe->recent_seconds * fade + seconds;
    }
    scribe->committed_at = now;
    pthread_mutex_lock(&scribe->lock);
    scribe->rate = scribe->recent_seconds > 0 ? scribe->recent_bytes / scribe->recent_seconds : 0;
    scribe->size = size;
    scribe->room = room;
    scribe->written = written;
    scribe->full = scribe->full_since != 0;
    pthread_mutex_unlock(&scribe->lock);
}

static bool commit(gv_scribe *scribe, bool with_gaps, GError **error) {
    int64_t now = gv_clock_steady();
    if (!gv_disk_check(scribe->job.disk, error))
        return false;
    if (scribe->full_since && gv_disk_room(scribe->job.disk) > 2 * scribe->room + (1 << 20))
        scribe->full_since = 0;
    if (with_gaps && (!scribe->full_since || now >= scribe->gaps_due)) {
        /* On a full disk the gap is brought up to date ever more rarely, so that its margin lasts. */
        scribe->gaps_due = scribe->full_since ? now + (now - scribe->full_since) / 8 : 0;
        if (!write_gaps(scribe, error))
            return false;
    }
    if (scribe->uncommitted && (!gv_recording_writer_flush(scribe->writer, error) ||
                                !gv_disk_commit(scribe->job.disk, frames_written(scribe), error)))
        return false;
    scribe->uncommitted = false;
    update_figures(scribe, now);
    return true;
}

typedef struct {
    gv_row_key start;
    bool hold, ending;
} orders;

static orders read_orders(gv_scribe *scribe) {
    pthread_mutex_lock(&scribe->lock);
    orders now = {scribe->start, scribe->hold, gv_clock_steady() >= scribe->end_at};
    pthread_mutex_unlock(&scribe->lock);
    now.hold = now.hold && !now.ending;
    return now;
}

/* Writes or discards the oldest item, or else waits a little. */
static bool advance(gv_scribe *scribe, const orders *now, GError **error) {
    gv_spool *spool = scribe->job.spool;
    gv_spool_item *item = gv_spool_peek(spool);
    /* The first frame's force lies between samples, of which one came before it. */
    bool timeless = item && item->to.table == GV_TABLE_SAMPLES && !scribe->job.hold;
    bool expired = item && !timeless &&
                   (gv_row_key_compare(item->to.moment, now->start) < 0 ||
                    (now->hold && gv_spool_used(spool) > scribe->job.hold_limit));
    if (!item || (now->hold && !expired && !is_context(item->to.table))) {
        gv_spool_doze(spool);
        return true;
    }
    bool ok = (expired && !is_context(item->to.table)) || write_item(scribe, item, error);
    gv_spool_pop(spool);
    return ok;
}

static bool write_all(gv_scribe *scribe, GError **error) {
    for (;;) {
        orders now = read_orders(scribe);
        if (now.ending)
            gv_spool_close(scribe->job.spool);
        bool finished = now.ending && gv_spool_used(scribe->job.spool) == 0;
        if (finished || gv_clock_steady() - scribe->committed_at >= COMMIT_NS) {
            gv_losses_forget_before(scribe->job.losses, now.start);
            scribe->gaps_due = finished ? 0 : scribe->gaps_due;
            if (!commit(scribe, !now.hold, error))
                return false;
        }
        if (finished)
            return true;
        if (!advance(scribe, &now, error))
            return false;
    }
}

static void enter_stage(gv_scribe *scribe, gv_scribe_stage stage) {
    pthread_mutex_lock(&scribe->lock);
    scribe->stage = stage;
    pthread_cond_broadcast(&scribe->advanced);
    pthread_mutex_unlock(&scribe->lock);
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

static void announce_end(gv_scribe *scribe, const GError *failure) {
    const gv_scribe_job *job = &scribe->job;
    cJSON *details = cJSON_CreateObject();
    cJSON_AddStringToObject(details, "name", job->title);
    cJSON_AddNumberToObject(details, "written", (double)scribe->written);
    gv_losses_status(job->losses, details);
    int64_t lost = gv_losses_total(job->losses);
    if (failure)
        gv_engine_event(job->engine, GV_EVENT_ERROR, "record_failed", details, "the recording %s failed: %s",
                        job->title, failure->message);
    else
        gv_engine_event(job->engine, lost ? GV_EVENT_WARNING : GV_EVENT_INFO, "record_stop", details,
                        "the recording %s ended with %" G_GINT64_FORMAT " frames%s", job->title,
                        scribe->written, lost ? ", and has gaps" : "");
}

static void close_file(gv_scribe *scribe, GError *failure) {
    int64_t count = scribe->writer ? frames_written(scribe) : 0, durable = gv_disk_durable(scribe->job.disk);
    if (!gv_disk_check(scribe->job.disk, nullptr))
        durable = 0;
    if (scribe->writer)
        gv_recording_writer_close(scribe->writer, failure ? nullptr : &failure);
    gv_disk_close(scribe->job.disk, failure ? nullptr : &failure);
    pthread_mutex_lock(&scribe->lock);
    scribe->written = failure ? durable : count;
    scribe->rate = 0;
    scribe->failure = failure;
    pthread_mutex_unlock(&scribe->lock);
}

static void *run(void *data) {
    gv_scribe *scribe = data;
    const gv_scribe_job *job = &scribe->job;
    GError *failure = nullptr;
    pthread_setname_np(pthread_self(), "gv-record");
    scribe->writer =
        gv_recording_writer_new(gv_disk_path(job->disk), job->title, job->shape, job->compress, &failure);
    scribe->uncommitted = true;
    if (scribe->writer && commit(scribe, false, &failure)) {
        enter_stage(scribe, GV_SCRIBE_WRITING);
        write_all(scribe, &failure);
    }
    empty_spool(job->spool);
    close_file(scribe, failure);
    g_clear_pointer(&scribe->unpacked, g_byte_array_unref);
    if (job->engine)
        announce_end(scribe, scribe->failure);
    enter_stage(scribe, GV_SCRIBE_DONE);
    return nullptr;
}

gv_scribe *gv_scribe_new(const gv_scribe_job *job, GError **error) {
    gv_scribe *scribe = g_new(gv_scribe, 1);
    *scribe = (gv_scribe){.job = *job,
                          .unpacked = g_byte_array_new(),
                          .lock = PTHREAD_MUTEX_INITIALIZER,

                          .hold = job->hold,
                          .end_at = INT64_MAX};
    gv_cond_init(&scribe->advanced);
    if (pthread_create(&scribe->thread, nullptr, run, scribe) == 0)
        return scribe;
    gv_error_set(error, GV_ERROR_MEMORY, "cannot start the recording's thread");
    g_byte_array_unref(scribe->unpacked);
    g_free(scribe);
    return nullptr;
}

void gv_scribe_free(gv_scribe *scribe) {
    if (!scribe)
        return;
    gv_scribe_end_at(scribe, 0);
    pthread_join(scribe->thread, nullptr);
    g_clear_error(&scribe->failure);
    g_free(scribe);
}

void gv_scribe_keep_from(gv_scribe *scribe, gv_row_key start, bool hold) {
    pthread_mutex_lock(&scribe->lock);
    scribe->start = start;
    scribe->hold = hold;
    pthread_mutex_unlock(&scribe->lock);
}

void gv_scribe_end_at(gv_scribe *scribe, int64_t time) {
    pthread_mutex_lock(&scribe->lock);
    scribe->end_at = MIN(scribe->end_at, time);
    pthread_mutex_unlock(&scribe->lock);
}

gv_scribe_stage gv_scribe_await(gv_scribe *scribe, gv_scribe_stage stage, int64_t timeout_ns) {
    int64_t deadline = gv_clock_steady() + timeout_ns;
    pthread_mutex_lock(&scribe->lock);
    while (scribe->stage < stage && timeout_ns > 0 &&
           gv_cond_wait_until(&scribe->advanced, &scribe->lock, deadline))
        continue;
    gv_scribe_stage reached = scribe->stage;
    pthread_mutex_unlock(&scribe->lock);
    return reached;
}

bool gv_scribe_check(gv_scribe *scribe, GError **error) {
    pthread_mutex_lock(&scribe->lock);
    bool ok = !scribe->failure;
    if (!ok)
        g_propagate_error(error, g_error_copy(scribe->failure));
    pthread_mutex_unlock(&scribe->lock);
    return ok;
}

void gv_scribe_status(gv_scribe *scribe, cJSON *record) {
    cJSON_AddNumberToObject(record, "buffered_bytes", (double)gv_spool_used(scribe->job.spool));
    pthread_mutex_lock(&scribe->lock);
    cJSON_AddNumberToObject(record, "written", (double)scribe->written);
    cJSON_AddNumberToObject(record, "bytes", (double)scribe->size);
    cJSON_AddNumberToObject(record, "bytes_per_s", round(scribe->rate));
    cJSON_AddNumberToObject(record, "free_bytes", (double)scribe->room);
    cJSON_AddBoolToObject(record, "full", scribe->full);
    if (scribe->full || scribe->rate >= 1)
        cJSON_AddNumberToObject(record, "full_in_s",
                                scribe->full ? 0 : round((double)scribe->room / scribe->rate));
    else
        cJSON_AddNullToObject(record, "full_in_s");
    pthread_mutex_unlock(&scribe->lock);
}
