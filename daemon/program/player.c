#include "program/player.h"

#include "base/array_values.h"
#include "lab/channel_set.h"
#include "pipeline/pipeline.h"
#include "program/program.h"
#include "recording/dimensions.h"
#include "report/results.h"
#include "sink/channels/channels.h"
#include "sink/export/export.h"
#include "sink/export/stopwatch.h"
#include "source/replay_hint.h"

#include <math.h>
#include <string.h>

/* In the order of one frame's messages. */
static const struct {
    gv_table_id table;
    gv_topic topic;
    int maker; /* of a stage's result; else -1 */
} streams[] = {{GV_TABLE_FRAMES, GV_TOPIC_RAW, -1},
               {GV_TABLE_REFERENCE, GV_TOPIC_REFERENCE, -1},
               {GV_TABLE_GAUGES, GV_TOPIC_GAUGES, GV_STAGE_GAUGES},
               {GV_TABLE_CHANNELS, GV_TOPIC_CHANNELS, -1},
               {GV_TABLE_FIELD, GV_TOPIC_FIELD, GV_STAGE_FIELD},
               {GV_TABLE_MATCHES, GV_TOPIC_MATCHES, GV_STAGE_MATCHES}};
enum { STREAMS = G_N_ELEMENTS(streams), REFERENCES = 1, GAUGES = 2, CHANNELS = 3, FIELDS = 4 };

typedef struct {
    const gv_stored_results *stored;
    const gv_recording *recording;
    const gv_dimensions *dimensions;
    const gv_settings *settings; /* those that the sinks have */
    gv_channel_set *channel_set;
    gv_pipeline *pipeline;  /* adds what follows from stored results */
    int64_t next[STREAMS];  /* rows */
    bool due[STREAMS];      /* the stream's next row is of the present frame */
    gv_image_layout layout; /* these three are the overview's, which sinks may keep */
    gv_field field;
    gv_result described[GV_RESULT_COUNT];
    gv_replay_hint origin;
    gv_stopwatch stopwatch;
    gv_frame_info frame;
} player;

/* Loops with the variable `sink`. */
#define EACH_SINK(self)                                                                                      \
    for (const gv_sink *sink = (const gv_sink *)(self)->stored->sinks->data,                                 \
                       *end = sink + (self)->stored->sinks->len;                                             \
         sink < end; sink++)

static bool sink_wants(const player *self, const gv_sink *sink, gv_topic topic) {
    return sink->ops->take && (!sink->ops->wants || sink->ops->wants(sink->self, topic, &self->frame));
}

static bool wanted(const player *self, gv_topic topic) {
    bool any = false;
    EACH_SINK(self) {
        any |= sink_wants(self, sink, topic);
    }
    return any;
}

static void deliver(player *self, gv_message message) {
    message.frame = &self->frame;
    EACH_SINK(self) {
        if (sink_wants(self, sink, message.topic))
            sink->ops->take(sink->self, &message);
    }
}

static bool play_image(player *self, gv_table_id table, gv_topic topic, int64_t row, GError **error) {
    gv_image image;
    if (!gv_recording_image(self->recording, table, row, &image, error))
        return false;
    deliver(self, (gv_message){.topic = topic, .image = &image});
    g_free(image.data);
    return true;
}

static bool read_channels(player *self, int64_t row, double *values, gv_array_list *arrays, GError **error) {
    if (!gv_results_arrays(self->recording, GV_TABLE_CHANNELS, row, arrays, error))
        return false;
    const gv_array *stored = gv_array_list_find(arrays, "values");
    size_t count = gv_channel_set_count(self->channel_set), has = stored ? gv_array_elements(stored) : 0;
    if (!stored || (has != count && !(self->stored->feed && has + 1 == count)))
        return gv_fail(error, GV_ERROR_IO,
                       "the recording is damaged: its channels are not those of its settings");
    gv_array_read(stored, 0, has, values);
    return true;
}

/* Stress is worked out again, since the cross-section may have been given since. A machine's file also gives
 * a value to frames that have no row, for which `row` is -1. */
static bool play_channels(player *self, int64_t row, GError **error) {
    gv_load_feed *feed = self->stored->feed;
    double values[GV_MAX_LOAD_CHANNELS];
    gv_array_list stored = {}, arrays = {};
    gv_channel_set_look_up(self->channel_set, nullptr, values);
    if (row >= 0 ? !read_channels(self, row, values, &stored, error)
                 : self->due[GAUGES] && !gv_results_arrays(self->recording, GV_TABLE_GAUGES,
                                                           self->next[GAUGES] - 1, &stored, error))
        return false;
    if (feed)
        values[gv_load_feed_channel(feed)] = gv_load_feed_value(feed, self->frame.name, self->frame.taken_ns);
    double mpa = gv_channel_set_stress(self->channel_set, values);
    const gv_array *strain = gv_array_list_find(&stored, "strain");
    gv_channels_add_arrays(gv_channel_set_count(self->channel_set), strain ? gv_array_elements(strain) : 0,
                           values, &mpa, strain ? strain->data : nullptr, &arrays);
    deliver(self, (gv_message){.topic = GV_TOPIC_CHANNELS, .arrays = &arrays});
    return true;
}

static bool play_result(player *self, gv_table_id table, gv_stage_id maker, int64_t row, GError **error) {
    gv_result result;
    gv_field field;
    if (!gv_results_read(self->recording, table, row, &result, &field, error))
        return false;
    gv_stage_input input = {.seq = self->origin.seq,
                            .reference = self->next[REFERENCES],
                            .time_s = gv_stopwatch_read(&self->stopwatch, &self->frame)};
    gv_pipeline_derive(self->pipeline, maker, &input, &result);
    deliver(self, gv_message_of(maker, &result, &self->frame));
    return true;
}

static bool play_row(player *self, int stream, GError **error) {
    gv_table_id table = streams[stream].table;
    gv_topic topic = streams[stream].topic;
    int64_t row = self->next[stream]++;
    if (!wanted(self, topic))
        return true;
    if (table == GV_TABLE_FRAMES || table == GV_TABLE_REFERENCE)
        return play_image(self, table, topic, row, error);
    return table == GV_TABLE_CHANNELS ? play_channels(self, row, error)
                                      : play_result(self, table, streams[stream].maker, row, error);
}

/* Finds the earliest frame that any stream still has. Sets *first to one such stream, or to -1 at the end. */
static bool find_due(player *self, int *first, gv_row_key *earliest, GError **error) {
    gv_row_key keys[STREAMS];
    *first = -1;
    for (int i = 0; i < STREAMS; i++) {
        gv_table_reader *table = gv_recording_table(self->recording, streams[i].table);
        self->due[i] = self->next[i] < gv_table_rows(table);
        if (self->due[i] && !gv_table_key(table, self->next[i], &keys[i], error))
            return false;
        if (self->due[i] && (*first < 0 || gv_row_key_compare(keys[i], *earliest) < 0)) {
            *first = i;
            *earliest = keys[i];
        }
    }
    for (int i = 0; i < STREAMS; i++)
        self->due[i] = self->due[i] && gv_row_key_compare(keys[i], *earliest) == 0;
    return true;
}

/* One from before the recording, or from a client, may be of an earlier generation than the frames around it.
 */
static bool only_reference_due(const player *self) {
    for (int i = 0; i < STREAMS; i++)
        if (self->due[i] && i != REFERENCES)
            return false;
    return true;
}

static bool describe_frame(player *self, int stream, gv_row_key key, GError **error) {
    gv_table_reader *table = gv_recording_table(self->recording, streams[stream].table);
    gv_table_reader *references = gv_recording_table(self->recording, GV_TABLE_REFERENCE);
    gv_frame_info *frame = &self->frame;
    int64_t row = self->next[stream], frame_id = 0, reference_id = 0;
    g_autofree char *name = nullptr;
    if (!gv_table_integer(table, row, "frame_id", &frame_id, error) ||
        !gv_table_integer(table, row, "camera_time_ns", &frame->camera_ns, error) ||
        !gv_table_integer(table, row, "generation", &frame->generation, error) ||
        !gv_recording_taken(self->recording, streams[stream].table, row, &frame->taken_ns, error) ||
        !gv_recording_name(self->recording, key, &name, error) ||
        (self->due[REFERENCES] &&
         !gv_table_integer(references, self->next[REFERENCES], "frame_id", &reference_id, error)))
        return false;
    frame->frame_id = (uint64_t)frame_id;
    frame->time_ns = key.time_ns;
    frame->is_reference = reference_id != 0;
    self->origin = (gv_replay_hint){.run = key.run, .seq = key.seq, .skip_field = !self->due[FIELDS]};
    if (name)
        g_strlcpy(frame->name, name, sizeof frame->name);
    else
        g_snprintf(frame->name, sizeof frame->name, "%.200s_%06" G_GINT64_FORMAT, self->stored->stem,
                   frame->seq);
    return true;
}

static gv_pipeline *make_pipeline(player *self, gv_settings *settings, GError **error) {
    gv_pipeline_spec spec = {.settings = settings, .positions = true};
    for (int i = 0; i < STREAMS; i++)
        if (streams[i].maker >= 0 && gv_recording_table(self->recording, streams[i].table))
            spec.stored[streams[i].maker] = &self->described[streams[i].maker];
    return gv_pipeline_new(&spec, nullptr, error);
}

/* At the start, and wherever the scale or the cross-section changed. */
static bool configure_sinks(player *self, int64_t generation, GError **error) {
    const gv_stored_results *stored = self->stored;
    gv_settings *settings = gv_dimensions_at(self->dimensions, generation);
    if (settings == self->settings)
        return true;
    if (!gv_channel_set_check(settings, error))
        return false;
    /* Sinks hold its descriptions until they are configured again. */
    g_autoptr(gv_pipeline) previous = self->pipeline;
    self->pipeline = make_pipeline(self, settings, error);
    if (!self->pipeline)
        return false;
    self->settings = settings;
    self->channel_set = gv_channel_set_new(settings, self->channel_set);
    gv_overview overview = {.settings = settings,
                            .generation = generation,
                            .backend = gv_json_string(stored->document, "backend", ""),
                            .device = gv_json_string(stored->document, "device", ""),
                            .lossless = true,
                            .frames = -1,
                            .layout = &self->layout};
    memcpy(overview.results, self->pipeline->described, sizeof overview.results);
    EACH_SINK(self) {
        if (sink->ops->accepts && !sink->ops->accepts(sink->self, &overview, error))
            return false;
        if (sink->ops->configure)
            sink->ops->configure(sink->self, &overview);
    }
    return true;
}

/* Results that hold no images get the one that each field was made from. */
static bool play_original(player *self, GError **error) {
    if (!self->stored->originals || self->due[0] || !self->due[FIELDS] || !wanted(self, GV_TOPIC_RAW))
        return true;
    gv_image image;
    bool own = false;
    if (!gv_frame_image(self->recording, self->stored->originals,
                        (gv_row_key){self->origin.run, self->origin.seq, 0}, &image, &own, error))
        return false;
    if (own)
        deliver(self, (gv_message){.topic = GV_TOPIC_RAW, .image = &image});
    g_free(image.data);
    return true;
}

static bool play_frame(player *self, GError **error) {
    gv_load_feed *feed = self->stored->feed;
    if (feed && self->due[REFERENCES])
        gv_load_feed_reference(feed, self->frame.name, self->frame.taken_ns);
    for (int stream = 0; stream < STREAMS; stream++) {
        bool from_file = stream == CHANNELS && feed && !only_reference_due(self);
        if (self->due[stream] ? !play_row(self, stream, error) : from_file && !play_channels(self, -1, error))
            return false;
    }
    return true;
}

static bool play_frames(player *self, GError **error) {
    for (;;) {
        int first = 0;
        gv_row_key key = {};
        if (!find_due(self, &first, &key, error))
            return false;
        if (first < 0)
            return true;
        if (!describe_frame(self, first, key, error) ||
            (!only_reference_due(self) && !configure_sinks(self, self->frame.generation, error)))
            return false;
        if (!play_original(self, error) || !play_frame(self, error))
            return false;
        gv_program_progress((double)self->next[FIELDS],
                            (double)gv_recording_rows(self->recording, GV_TABLE_FIELD));
        self->frame.seq += !only_reference_due(self);
    }
}

static bool play_log(player *self, GError **error) {
    gv_table_reader *log = gv_recording_table(self->recording, GV_TABLE_LOG);
    for (int64_t row = 0; row < gv_table_rows(log); row++) {
        g_autoptr(cJSON) event = gv_table_json(log, row, error);
        if (!event || !gv_table_integer(log, row, "time_ns", &self->frame.time_ns, error))
            return false;
        deliver(self, (gv_message){.topic = GV_TOPIC_EVENT, .json = event});
    }
    g_autoptr(GArray) gaps = gv_recording_gaps(self->recording, error);
    for (guint i = 0; gaps && i < gaps->len; i++) {
        EACH_SINK(self) {
            gv_archive_inherit_gap(*sink, &g_array_index(gaps, gv_gap, i));
        }
    }
    return gaps != nullptr;
}

static bool read_shapes(player *self, GError **error) {
    for (int i = 0; i < STREAMS; i++)
        if (streams[i].maker >= 0 && gv_recording_table(self->recording, streams[i].table) &&
            !gv_results_read(self->recording, streams[i].table, -1, &self->described[streams[i].maker],
                             &self->field, error))
            return false;
    return gv_recording_layout(self->recording, GV_TABLE_REFERENCE, &self->layout, error);
}

bool gv_play_results(const gv_stored_results *stored, GError **error) {
    g_autoptr(gv_dimensions) dimensions = gv_dimensions_new(stored->settings, stored->document);
    player self = {.stored = stored,
                   .recording = stored->recording,
                   .dimensions = dimensions,
                   .frame = {.source = "files", .replay = &self.origin}};
    bool ok = read_shapes(&self, error) &&
              configure_sinks(&self, (int64_t)gv_json_number(stored->document, "generation", 0), error) &&
              play_frames(&self, error) && play_log(&self, error);
    EACH_SINK(&self) {
        ok = ok && (!sink->ops->flush || sink->ops->flush(sink->self, error));
    }
    gv_channel_set_free(self.channel_set);
    gv_pipeline_free(self.pipeline);
    return ok;
}
