#include "sink/record/losses.h"

#include "base/clock.h"
#include "recording/gaps.h"

#include <pthread.h>

constexpr int64_t EVENT_INTERVAL_NS = 10000000000;

struct gv_losses {
    gv_engine *engine;
    const char *title;
    pthread_mutex_t lock;
    GArray *gaps;
    int64_t total, by_stream[GV_GAP_STREAM_COUNT], by_cause[GV_GAP_CAUSE_COUNT];
    int64_t next_event[GV_GAP_CAUSE_COUNT];
};

gv_losses *gv_losses_new(gv_engine *engine, const char *title) {
    gv_losses *losses = g_new(gv_losses, 1);
    *losses = (gv_losses){.engine = engine,
                          .title = title,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .gaps = g_array_new(false, false, sizeof(gv_gap))};
    return losses;
}

void gv_losses_free(gv_losses *losses) {
    g_array_unref(losses->gaps);
    g_free(losses);
}

static void announce(const gv_losses *losses, const gv_gap *gap) {
    const char *cause = gv_gap_cause_name(gap->cause);
    cJSON *details = cJSON_CreateObject();
    cJSON_AddStringToObject(details, "name", losses->title);
    cJSON_AddStringToObject(details, "cause", cause);
    cJSON_AddNumberToObject(details, "first_seq", (double)gap->first.seq);
    gv_engine_event(losses->engine, GV_EVENT_ERROR, "record_gap", details,
                    "the recording %s is losing data to a %s, at frame %" G_GINT64_FORMAT, losses->title,
                    cause, gap->first.seq);
}

void gv_losses_add_row(gv_losses *losses, const gv_row_address *row, gv_gap_cause cause) {
    gv_gap gap = {.first = row->moment,
                  .last_seq = row->moment.seq,
                  .count = 1,
                  .stream = MIN((int)row->table, GV_GAP_OTHER),
                  .cause = cause};
    int64_t now = gv_clock_steady();
    pthread_mutex_lock(&losses->lock);
    gv_gaps_add(losses->gaps, &gap, gap.stream < GV_TABLE_SAMPLES ? row->previous_seq : -1);
    losses->total++;
    losses->by_stream[gap.stream]++;
    losses->by_cause[cause]++;
    bool due = now >= losses->next_event[cause];
    if (due)
        losses->next_event[cause] = now + EVENT_INTERVAL_NS;
    pthread_mutex_unlock(&losses->lock);
    if (due && losses->engine)
        announce(losses, &gap);
}

void gv_losses_add_dropped(gv_losses *losses, gv_row_key first, int64_t count) {
    gv_gap gap = {first, first.seq + count - 1, count, GV_TABLE_FRAMES, GV_GAP_PIPELINE};
    pthread_mutex_lock(&losses->lock);
    gv_gaps_add(losses->gaps, &gap, first.seq - 1);
    losses->by_cause[GV_GAP_PIPELINE] += count;
    pthread_mutex_unlock(&losses->lock);
}

void gv_losses_add_restart(gv_losses *losses, gv_row_key next, int64_t count) {
    gv_gap gap = {next, next.seq, count, GV_TABLE_FRAMES, GV_GAP_RESTART};
    pthread_mutex_lock(&losses->lock);
    g_array_append_val(losses->gaps, gap);
    pthread_mutex_unlock(&losses->lock);
}

void gv_losses_forget_before(gv_losses *losses, gv_row_key start) {
    pthread_mutex_lock(&losses->lock);
    guint kept = 0;
    for (guint i = 0; i < losses->gaps->len; i++) {
        gv_gap gap = g_array_index(losses->gaps, gv_gap, i);
        if (gv_row_key_compare((gv_row_key){gap.first.run, gap.last_seq, 0}, start) >= 0)
            g_array_index(losses->gaps, gv_gap, kept++) = gap;
        else if (gap.cause == GV_GAP_PIPELINE)
            losses->by_cause[GV_GAP_PIPELINE] -= gap.count;
    }
    g_array_set_size(losses->gaps, kept);
    pthread_mutex_unlock(&losses->lock);
}

GArray *gv_losses_take_gaps(gv_losses *losses) {
    GArray *empty = g_array_new(false, false, sizeof(gv_gap));
    pthread_mutex_lock(&losses->lock);
    GArray *gaps = losses->gaps;
    losses->gaps = empty;
    pthread_mutex_unlock(&losses->lock);
    return gaps;
}

int64_t gv_losses_total(gv_losses *losses) {
    pthread_mutex_lock(&losses->lock);
    int64_t total = losses->total;
    pthread_mutex_unlock(&losses->lock);
    return total;
}

void gv_losses_status(gv_losses *losses, cJSON *record) {
    pthread_mutex_lock(&losses->lock);
    cJSON_AddNumberToObject(record, "lost", (double)losses->total);
    cJSON *streams = cJSON_AddObjectToObject(record, "lost_by");
    for (int stream = 0; stream < GV_GAP_STREAM_COUNT; stream++)
        cJSON_AddNumberToObject(streams, gv_gap_stream_name(stream), (double)losses->by_stream[stream]);
    cJSON *causes = cJSON_AddObjectToObject(record, "lost_to");
    cJSON_AddNumberToObject(causes, "slow_disk", (double)losses->by_cause[GV_GAP_SLOW_DISK]);
    cJSON_AddNumberToObject(causes, "full_disk", (double)losses->by_cause[GV_GAP_FULL_DISK]);
    cJSON_AddNumberToObject(record, "dropped", (double)losses->by_cause[GV_GAP_PIPELINE]);
    pthread_mutex_unlock(&losses->lock);
}
