/* Turns the engine's messages into a session's rows. */
#include "sink/record/session_impl.h"

#include "base/clock.h"
#include "schema/scale.h"

#include <math.h>
#include <string.h>

enum { MOST_EARLY_EVENTS = 1000 };

/* What the lock was needed for, so that the row can be copied without it. */
typedef struct {
    gv_row_queue *row_queue; /* NULL if the row is not to be kept */
    gv_row_address to;
    bool wait;
} row_target;

static row_target issue(gv_session *session, gv_table_id table, gv_row_key key, gv_row_key moment) {
    gv_timeline *timeline = &session->timeline;
    return (row_target){.row_queue = session->row_queue,
                        .to = {table, key, moment, timeline->reached[table].seq},
                        .wait = session->lossless && timeline->phase != GV_PHASE_ARMED};
}

static row_target issue_for_frame(gv_session *session, gv_table_id table, const gv_frame_info *frame) {
    pthread_mutex_lock(&session->lock);
    gv_row_key key = gv_timeline_key(&session->timeline, frame);
    row_target pass = issue(session, table, key, key);
    if (!gv_timeline_admits(&session->timeline, key))
        pass.row_queue = nullptr;
    pthread_mutex_unlock(&session->lock);
    return pass;
}

/* For a row that belongs to no frame. */
static row_target issue_for_now(gv_session *session, gv_table_id table, int64_t time_ns) {
    pthread_mutex_lock(&session->lock);
    gv_row_key latest = session->timeline.latest;
    row_target pass = issue(session, table, (gv_row_key){latest.run, latest.seq, time_ns}, latest);
    pthread_mutex_unlock(&session->lock);
    return pass;
}

static void mark_reached(gv_session *session, const gv_row_address *row) {
    pthread_mutex_lock(&session->lock);
    session->timeline.reached[row->table] = row->key;
    if (session->timeline.phase != GV_PHASE_RECORDING)
        gv_session_steer(session);
    pthread_mutex_unlock(&session->lock);
}

static void note_restart(gv_row_queue *row_queue, const gv_record_options *options, gv_row_key next) {
    double frames = options->interval_ns > 0 ? ((double)next.time_ns - (double)options->interrupted_ns) /
                                                   (double)options->interval_ns
                                             : 0;
    gv_losses_add_restart(gv_row_queue_losses(row_queue),
                          (gv_row_key){next.run, next.seq, options->interrupted_ns},
                          llround(CLAMP(frames - 1, 0, 1e15)));
}

static void take_frame(gv_session *session, const gv_message *message) {
    gv_timeline *timeline = &session->timeline;
    bool keep = false;
    pthread_mutex_lock(&session->lock);
    bool follows_restart =
        timeline->seen == 0 && timeline->options.interrupted_ns && timeline->phase == GV_PHASE_RECORDING;
    gv_row_key key = gv_timeline_key(timeline, message->frame);
    int64_t dropped = gv_timeline_frame(timeline, key, &keep);
    row_target pass = issue(session, GV_TABLE_FRAMES, key, key);
    pass.to.previous_seq = key.seq - dropped - timeline->options.every;
    session->running = true;
    pthread_mutex_unlock(&session->lock);
    if (pass.row_queue && follows_restart)
        note_restart(pass.row_queue, &timeline->options, key);
    if (pass.row_queue && dropped > 0)
        gv_losses_add_dropped(gv_row_queue_losses(pass.row_queue),
                              (gv_row_key){key.run, key.seq - dropped, key.time_ns}, dropped);
    if (pass.row_queue && keep)
        gv_row_queue_image(pass.row_queue, &pass.to, message->image, message->frame, pass.wait);
    mark_reached(session, &pass.to);
}

static void put_reference(gv_session *session, const row_target *pass, const gv_image *image,
                          const gv_frame_info *frame) {
    if (gv_shape_holds(&gv_row_queue_shape(pass->row_queue)->columns[GV_TABLE_REFERENCE], &image->layout))
        gv_row_queue_image(pass->row_queue, &pass->to, image, frame, pass->wait);
    else if (session->engine)
        gv_engine_event(session->engine, GV_EVENT_ERROR, "record_gap", nullptr,
                        "the recording %s lacks the reference, which is not of the frames' type",
                        session->title);
}

void gv_session_inherit_reference(gv_session *session, const gv_image *image, const gv_frame_info *frame) {
    row_target pass = issue_for_now(session, GV_TABLE_REFERENCE, frame->time_ns);
    pass.to.key = (gv_row_key){0, frame->seq, frame->time_ns};
    if (pass.row_queue)
        put_reference(session, &pass, image, frame);
}

static void take_reference(gv_session *session, const gv_message *message) {
    gv_frame_info frame = *message->frame;
    row_target pass = issue_for_now(session, GV_TABLE_REFERENCE, frame.time_ns);
    pthread_mutex_lock(&session->lock);
    if (session->timeline.options.exported)
        pass.to.key = session->timeline.latest = gv_timeline_key(&session->timeline, &frame);
    bool is_latest_frame = frame.is_reference && frame.time_ns == session->timeline.latest.time_ns;
    if (session->timeline.phase == GV_PHASE_ENDING && !is_latest_frame)
        pass.row_queue = nullptr;
    session->trigger = (gv_trigger){};
    pthread_mutex_unlock(&session->lock);
    /* An image that a client gave has no frame id, by which a replay knows that it follows its key. */
    if (!is_latest_frame)
        frame.frame_id = 0;
    if (pass.row_queue)
        put_reference(session, &pass, message->image, &frame);
}

static void take_results(gv_session *session, gv_table_id table, const gv_message *message) {
    row_target pass = issue_for_frame(session, table, message->frame);
    if (pass.row_queue)
        gv_row_queue_results(pass.row_queue, &pass.to, message, pass.wait);
    mark_reached(session, &pass.to);
}

static void watch_gauges(gv_session *session, const gv_message *message) {
    const gv_record_options *options = &session->timeline.options;
    pthread_mutex_lock(&session->lock);
    bool fires = session->timeline.phase == GV_PHASE_ARMED &&
                 gv_trigger_fires(&session->trigger, options, gv_array_list_find(message->arrays, "strain"));
    pthread_mutex_unlock(&session->lock);
    if (fires)
        gv_session_trigger(session, options->trigger == GV_TRIGGER_BREAK ? "a break" : "a gauge");
}

static const gv_table_id state_tables[GV_STAGE_COUNT] = {[GV_STAGE_FIELD] = GV_TABLE_FIELD_STATE,
                                                         [GV_STAGE_GAUGES] = GV_TABLE_GAUGE_STATE,
                                                         [GV_STAGE_FATIGUE] = GV_TABLE_CYCLE_STATE};

static void take_state(gv_session *session, gv_solver_stream stream, const gv_message *message) {
    row_target pass = issue_for_frame(session, GV_TABLE_FIELD_STATE, message->frame);
    if (!pass.row_queue)
        return;
    int64_t losses = gv_losses_total(gv_row_queue_losses(pass.row_queue));
    pthread_mutex_lock(&session->lock);
    gv_timeline_state_saved(&session->timeline, stream, pass.to.key, losses);
    pthread_mutex_unlock(&session->lock);
    GV_EACH_STAGE(stage, GV_ALL_STAGES) {
        size_t size = 0;
        const void *bytes =
            message->states[stage] ? g_bytes_get_data(message->states[stage], &size) : nullptr;
        pass.to.table = state_tables[stage];
        if (bytes && pass.to.table)
            gv_row_queue_bytes(pass.row_queue, &pass.to, bytes, size, pass.wait);
    }
}

void gv_session_note_event(gv_session *session, const char *text, int64_t time_ns) {
    pthread_mutex_lock(&session->lock);
    bool early = !session->row_queue;
    if (early && session->early_events->len < MOST_EARLY_EVENTS)
        g_ptr_array_add(session->early_events, g_strdup(text));
    pthread_mutex_unlock(&session->lock);
    row_target pass = issue_for_now(session, GV_TABLE_LOG, time_ns);
    /* It never waits: the writer thread raises events too. */
    if (!early)
        gv_row_queue_bytes(pass.row_queue, &pass.to, text, strlen(text), false);
}

/* Whether the event tells of a time without frames, of unknown length. */
static bool is_interruption(const cJSON *event) {
    const char *type = gv_json_string(event, "type", "");
    return strcmp(type, "start") == 0 ||
           (strcmp(type, "state") == 0 && strcmp(gv_json_string(event, "state", ""), "waiting") == 0);
}

static void take_event(gv_session *session, const gv_message *message) {
    const char *type = gv_json_string(message->json, "type", "");
    gv_timeline *timeline = &session->timeline;
    pthread_mutex_lock(&session->lock);
    if (is_interruption(message->json))
        timeline->states[GV_STREAM_GAUGES].stale = true;
    if (strcmp(type, "tare") == 0) {
        gv_timeline_states_stale(timeline);
        session->trigger = (gv_trigger){};
    } else if (strcmp(type, "start") == 0) {
        gv_timeline_run_began(timeline, message->frame);
    } else if (strcmp(type, "stop") == 0 && session->row_queue) {
        int64_t dropped =
            gv_timeline_run_ended(timeline, (int64_t)gv_json_number(message->json, "frames", 0));
        gv_row_key first = {timeline->latest.run, timeline->latest.seq + 1, message->frame->time_ns};
        if (dropped > 0)
            gv_losses_add_dropped(gv_row_queue_losses(session->row_queue), first, dropped);
    }
    pthread_mutex_unlock(&session->lock);
    g_autofree char *text = gv_json_print(message->json);
    gv_session_note_event(session, text, session->engine ? gv_clock_wall() : message->frame->time_ns);
}

/* An export has no images, so it keeps their names: each with the first message that tells of its frame. */
static void take_name(gv_session *session, const gv_frame_info *frame) {
    row_target pass = issue_for_frame(session, GV_TABLE_NAMES, frame);
    pthread_mutex_lock(&session->lock);
    gv_row_key *named = &session->timeline.reached[GV_TABLE_NAMES];
    bool is_new = gv_row_key_compare(pass.to.key, *named) > 0;
    if (is_new)
        *named = pass.to.key;
    pthread_mutex_unlock(&session->lock);
    if (is_new && pass.row_queue)
        gv_row_queue_bytes(pass.row_queue, &pass.to, frame->name, strlen(frame->name), pass.wait);
}

void gv_session_take(gv_session *session, const gv_message *message) {
    if (session->timeline.options.exported && message->topic != GV_TOPIC_EVENT && *message->frame->name)
        take_name(session, message->frame);
    switch (message->topic) {
    case GV_TOPIC_RAW:
        take_frame(session, message);
        break;
    case GV_TOPIC_REFERENCE:
        take_reference(session, message);
        break;
    case GV_TOPIC_GAUGES:
        take_results(session, GV_TABLE_GAUGES, message);
        watch_gauges(session, message);
        break;
    case GV_TOPIC_FIELD:
        take_results(session, GV_TABLE_FIELD, message);
        break;
    case GV_TOPIC_MATCHES:
        take_results(session, GV_TABLE_MATCHES, message);
        break;
    case GV_TOPIC_CHANNELS:
        take_results(session, GV_TABLE_CHANNELS, message);
        break;
    case GV_TOPIC_FIELD_STATE:
        take_state(session, GV_STREAM_FIELD, message);
        break;
    case GV_TOPIC_GAUGE_STATE:
        take_state(session, GV_STREAM_GAUGES, message);
        break;
    case GV_TOPIC_EVENT:
        take_event(session, message);
        break;
    default:
        break;
    }
}

static bool wants_state(gv_session *session, gv_solver_stream stream, const gv_frame_info *frame) {
    pthread_mutex_lock(&session->lock);
    gv_timeline *timeline = &session->timeline;
    bool wanted = session->row_queue &&
                  gv_timeline_wants_state(timeline, stream, gv_timeline_key(timeline, frame),
                                          gv_losses_total(gv_row_queue_losses(session->row_queue)));
    pthread_mutex_unlock(&session->lock);
    return wanted;
}

bool gv_session_wants(gv_session *session, gv_topic topic, const gv_frame_info *frame) {
    if (topic == GV_TOPIC_STATUS || topic == GV_TOPIC_FRAME || topic == GV_TOPIC_SOBEL ||
        gv_session_closed(session))
        return false;
    if (topic == GV_TOPIC_FIELD_STATE || topic == GV_TOPIC_GAUGE_STATE)
        return wants_state(session, topic == GV_TOPIC_FIELD_STATE ? GV_STREAM_FIELD : GV_STREAM_GAUGES,
                           frame);
    return true;
}

void gv_session_take_sample(gv_session *session, int channel, int64_t time_ns, double value) {
    struct {
        int64_t channel;
        double value;
    } row = {channel, value};
    row_target pass = issue_for_now(session, GV_TABLE_SAMPLES, time_ns);
    pass.to.key.run = pass.to.key.seq = 0;
    if (pass.row_queue && gv_row_queue_shape(pass.row_queue)->columns[GV_TABLE_SAMPLES].count > 0)
        gv_row_queue_bytes(pass.row_queue, &pass.to, &row, sizeof row, false);
}

void gv_session_inherit_gap(gv_session *session, const gv_gap *gap) {
    row_target pass = issue_for_now(session, GV_TABLE_GAPS, 0);
    pass.to.key = gap->first;
    if (pass.row_queue)
        gv_row_queue_bytes(pass.row_queue, &pass.to, &gap->last_seq, sizeof *gap - sizeof gap->first,
                           pass.wait);
}

/* The mask's row, written now unless it is the last one again. */
static int64_t note_mask(gv_session *session, const gv_overview *overview) {
    const gv_image *mask = overview->mask;
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA1, mask->data, gv_layout_bytes(&mask->layout));
    if (g_strcmp0(digest, session->mask_digest) == 0)
        return session->masks - 1;
    row_target pass = issue_for_now(session, GV_TABLE_MASKS, gv_clock_wall());
    gv_frame_info frame = {.generation = overview->generation};
    if (!gv_row_queue_image(pass.row_queue, &pass.to, mask, &frame, pass.wait))
        return -1;
    g_free(session->mask_digest);
    session->mask_digest = g_steal_pointer(&digest);
    return session->masks++;
}

void gv_session_note_settings(gv_session *session, const gv_overview *overview, const cJSON *source) {
    row_target pass = issue_for_now(session, GV_TABLE_SETTINGS, gv_clock_wall());
    if (!pass.row_queue)
        return;
    int64_t mask = overview->mask ? note_mask(session, overview) : -1;
    double scale = gv_scale_of(overview->settings);
    g_autoptr(cJSON) document = cJSON_CreateObject();
    cJSON_AddNumberToObject(document, "generation", (double)overview->generation);
    cJSON_AddItemToObject(document, "settings", gv_settings_to_json(overview->settings));
    cJSON_AddStringToObject(document, "backend", overview->backend);
    cJSON_AddStringToObject(document, "device", overview->device);
    cJSON_AddItemToObject(document, "mask", mask < 0 ? cJSON_CreateNull() : cJSON_CreateNumber((double)mask));
    cJSON_AddItemToObject(document, "mm_per_px",
                          isnan(scale) ? cJSON_CreateNull() : cJSON_CreateNumber(scale));
    cJSON_AddItemToObject(document, "source", source ? cJSON_Duplicate(source, true) : cJSON_CreateNull());
    g_autofree char *text = gv_json_print(document);
    gv_row_queue_bytes(pass.row_queue, &pass.to, text, strlen(text), pass.wait);
}
