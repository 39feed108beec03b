#include "sink/channels/channels.h"

#include "base/array_values.h"
#include "base/clock.h"
#include "base/sync.h"
#include "base/wall_clock.h"
#include "lab/channel_set.h"
#include "lab/sample_socket.h"
#include "source/replay_hint.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* Two seconds of frames at 8 kHz can wait. Once half as many do, the oldest goes out with what there is. */
enum { MOST_WAITING = 1 << 15 };
constexpr int64_t COMPLAINT_INTERVAL_NS = 10000000000;

typedef struct {
    gv_frame_info frame;
    int64_t level_ns; /* its time, without the steps of the clock */
    int64_t deadline;
    float strain[];
} waiting_frame;

/* The lists of names in the topic's header. */
enum { NAMES, UNITS, GAUGES, LISTS };

struct gv_channels {
    gv_engine *engine;
    bool listen;
    gv_load_feed *feed; /* or NULL */
    gv_sample_socket *_Atomic sample_socket;
    pthread_t thread;
    _Atomic gv_topic cue; /* the message that tells of a frame; GV_TOPIC_COUNT with no channels */

    pthread_mutex_t observer_lock;
    gv_sample_observer *observer;
    void *observer_data;

    pthread_mutex_t lock;
    pthread_cond_t changed, drained;
    gv_channel_set *channel_set;
    char **lists[LISTS]; /* NULL until the first change */
    size_t gauges, frame_bytes;
    uint8_t *waiting;
    uint64_t first, end;
    bool hurry, ending;
    int64_t refused, next_refusal_event, next_block_event;
    int64_t frame_shift;  /* of the clock that the latest frame's time is on */
    int64_t system_shift; /* as last announced */
    int64_t unmatched;    /* frames that lack a value */
};

void gv_channels_add_arrays(size_t count, size_t gauges, const double *values, const double *stress,
                            const float *strain, gv_array_list *arrays) {
    gv_array_list_add(arrays, (gv_array){"values", "", GV_F64, 1, {count}, values});
    gv_array_list_add(arrays, (gv_array){"stress", "MPa", GV_F64, 1, {1}, stress});
    if (gauges > 0)
        gv_array_list_add(arrays, (gv_array){"strain", "", GV_F32, 1, {gauges}, strain});
}

void gv_channels_describe(const gv_overview *overview, gv_array_list *arrays) {
    size_t count = cJSON_GetArraySize(gv_settings_json(overview->settings, "load.channels"));
    if (count > 0)
        gv_channels_add_arrays(count, gv_overview_gauges(overview), nullptr, nullptr, nullptr, arrays);
}

/* The channel set is replaced only while no frame waits and the threads are idle, so this needs no lock. */
static void emit(gv_channels *channels, const gv_frame_info *frame, const double *values,
                 const float *strain) {
    double stress = gv_channel_set_stress(channels->channel_set, values);
    gv_array_list arrays = {};
    gv_channels_add_arrays(gv_channel_set_count(channels->channel_set), channels->gauges, values, &stress,
                           strain, &arrays);
    static const char *const keys[LISTS] = {"names", "units", "gauges"};
    gv_attributes attributes = {};
    for (int i = 0; i < LISTS; i++)
        gv_attributes_add_texts(&attributes, keys[i], (const char *const *)channels->lists[i]);
    gv_engine_emit(channels->engine, &(gv_message){.topic = GV_TOPIC_CHANNELS,
                                                   .frame = frame,
                                                   .arrays = &arrays,
                                                   .attributes = &attributes});
}

static waiting_frame *slot(const gv_channels *channels, uint64_t index) {
    return (waiting_frame *)(channels->waiting + index % MOST_WAITING * channels->frame_bytes);
}

static void release_oldest(gv_channels *channels) {
    waiting_frame *oldest = slot(channels, channels->first);
    double values[GV_MAX_LOAD_CHANNELS];
    gv_channel_set_interpolate(channels->channel_set, oldest->level_ns, values);
    bool complete = true;
    for (int i = 0; i < gv_channel_set_count(channels->channel_set); i++)
        complete &= !isnan(values[i]);
    channels->unmatched += !complete;
    pthread_mutex_unlock(&channels->lock);
    emit(channels, &oldest->frame, values, oldest->strain);
    pthread_mutex_lock(&channels->lock);
    if (++channels->first == channels->end)
        channels->first = channels->end = 0;
    pthread_cond_broadcast(&channels->drained);
}

/* The steady time at which a frame may go, as things stand. */
static int64_t due_at(const gv_channels *channels, const waiting_frame *frame) {
    if (channels->hurry || channels->end - channels->first > MOST_WAITING / 2)
        return 0;
    int64_t settled = gv_channel_set_settled_at(channels->channel_set, frame->level_ns) - gv_wall_level() +
                      gv_clock_steady();
    return gv_channel_set_reaches(channels->channel_set, frame->level_ns) ? settled
                                                                          : MAX(settled, frame->deadline);
}

static void *keep_releasing(void *data) {
    gv_channels *channels = data;
    pthread_setname_np(pthread_self(), "gv-channels");
    pthread_mutex_lock(&channels->lock);
    while (!channels->ending) {
        const waiting_frame *oldest = channels->end > 0 ? slot(channels, channels->first) : nullptr;
        int64_t due = oldest ? due_at(channels, oldest) : 0;
        if (!oldest)
            pthread_cond_wait(&channels->changed, &channels->lock);
        else if (due > gv_clock_steady())
            gv_cond_wait_until(&channels->changed, &channels->lock, due);
        else
            release_oldest(channels);
    }
    pthread_mutex_unlock(&channels->lock);
    return nullptr;
}

static bool wants(void *self, gv_topic topic, const gv_frame_info *frame) {
    (void)frame;
    const gv_channels *channels = self;
    return topic == channels->cue || (channels->feed && topic == GV_TOPIC_REFERENCE);
}

static void copy_strain(const gv_channels *channels, const gv_message *message, float *strain) {
    const gv_array *readings = channels->gauges ? gv_array_list_find(message->arrays, "strain") : nullptr;
    for (size_t gauge = 0; gauge < channels->gauges; gauge++)
        strain[gauge] = (float)gv_array_value(readings, gauge);
}

/* Values from a recording or a machine's file need no waiting. */
static void emit_stored(gv_channels *channels, const gv_message *message) {
    const gv_frame_info *frame = message->frame;
    double values[GV_MAX_LOAD_CHANNELS];
    float strain[GV_MAX_GAUGES];
    gv_channel_set_look_up(channels->channel_set, frame->replay ? frame->replay->channels : nullptr, values);
    if (channels->feed)
        values[gv_load_feed_channel(channels->feed)] =
            gv_load_feed_value(channels->feed, frame->name, frame->taken_ns);
    copy_strain(channels, message, strain);
    emit(channels, message->frame, values, strain);
}

static void announce_step(gv_channels *channels) {
    int64_t step = gv_wall_shift() - channels->system_shift;
    channels->system_shift += step;
    if (step != 0)
        gv_engine_event(channels->engine, GV_EVENT_WARNING, "clock_stepped", nullptr,
                        "the system's clock was stepped by %+.3f s; channels stay paired with their frames",
                        (double)step * 1e-9);
}

static void take(void *self, const gv_message *message) {
    gv_channels *channels = self;
    if (channels->feed && message->topic == GV_TOPIC_REFERENCE)
        gv_load_feed_reference(channels->feed, message->frame->name, message->frame->taken_ns);
    if (message->topic != channels->cue)
        return;
    if (message->frame->replay || channels->feed) {
        if (!message->frame->replay || !message->frame->replay->reference_only)
            emit_stored(channels, message);
        return;
    }
    announce_step(channels);
    int64_t arrival = gv_wall_level() - (gv_clock_steady() - message->frame->arrival_ns);
    pthread_mutex_lock(&channels->lock);
    /* Only a sink that holds a lossless run up can keep the queue full. */
    while (channels->end - channels->first == MOST_WAITING)
        pthread_cond_wait(&channels->drained, &channels->lock);
    waiting_frame *next = slot(channels, channels->end++);
    next->frame = *message->frame;
    channels->frame_shift = gv_wall_shift_near(next->frame.time_ns, arrival);
    next->level_ns = next->frame.time_ns - channels->frame_shift;
    gv_channel_set_note_frame(channels->channel_set, next->level_ns - arrival);
    next->deadline =
        gv_clock_steady() + (channels->listen ? gv_channel_set_max_gap(channels->channel_set) : 0);
    copy_strain(channels, message, next->strain);
    if (channels->end - channels->first == 1 || channels->end - channels->first > MOST_WAITING / 2)
        pthread_cond_signal(&channels->changed);
    pthread_mutex_unlock(&channels->lock);
}

/* With the lock held. */
static void drain(gv_channels *channels, bool hurry) {
    channels->hurry = hurry;
    pthread_cond_signal(&channels->changed);
    while (channels->end > 0)
        pthread_cond_wait(&channels->drained, &channels->lock);
    channels->hurry = false;
}

static bool flush(void *self, GError **error) {
    (void)error;
    gv_channels *channels = self;
    pthread_mutex_lock(&channels->lock);
    drain(channels, false);
    pthread_mutex_unlock(&channels->lock);
    return true;
}

/* With the lock held: whether a complaint of the kind that `next` times is to be made now. */
static bool complaint_due(int64_t *next) {
    bool due = gv_clock_steady() >= *next;
    if (due)
        *next = gv_clock_steady() + COMPLAINT_INTERVAL_NS;
    return due;
}

static void count_refusal(gv_channels *channels, const GError *refusal) {
    pthread_mutex_lock(&channels->lock);
    channels->refused++;
    bool due = complaint_due(&channels->next_refusal_event);
    pthread_mutex_unlock(&channels->lock);
    if (due)
        gv_engine_event(channels->engine, GV_EVENT_WARNING, "samples_refused", nullptr, "refused samples: %s",
                        refusal->message);
}

static bool enter_samples(gv_channels *channels, const cJSON *samples, GError **error) {
    g_autoptr(GArray) parsed = g_array_new(false, false, sizeof(gv_channel_sample));
    g_autoptr(GArray) entered = g_array_new(false, false, sizeof(gv_channel_sample));
    pthread_mutex_lock(&channels->observer_lock);
    pthread_mutex_lock(&channels->lock);
    int64_t bunched = gv_channel_set_bunched(channels->channel_set), shift = channels->frame_shift;
    bool ok = gv_channel_set_parse(channels->channel_set, samples, parsed, error) &&
              gv_channel_set_add(channels->channel_set, parsed, entered, error);
    bool complain =
        gv_channel_set_bunched(channels->channel_set) > bunched && complaint_due(&channels->next_block_event);
    pthread_mutex_unlock(&channels->lock);
    const gv_channel_sample *first = (const gv_channel_sample *)entered->data;
    for (guint i = 0; channels->observer && i < entered->len; i++)
        channels->observer(channels->observer_data, first[i].channel, first[i].time_ns + shift,
                           first[i].value);
    pthread_mutex_unlock(&channels->observer_lock);
    pthread_cond_signal(&channels->changed);
    if (complain)
        gv_engine_event(channels->engine, GV_EVENT_WARNING, "samples_bunched", nullptr,
                        "samples with no time of their own came in a block, so the frames before them get no "
                        "value: send each as it is read, or with its time");
    return ok;
}

/* A clock that is off costs the test its values, so the log hears of it as well as the sender. */
bool gv_channels_feed(gv_channels *channels, const cJSON *samples, GError **error) {
    GError *refusal = nullptr;
    if (enter_samples(channels, samples, &refusal))
        return true;
    if (refusal->code == GV_ERROR_STATE)
        count_refusal(channels, refusal);
    g_propagate_error(error, refusal);
    return false;
}

void gv_channels_follow(gv_channels *channels, gv_load_feed *feed) {
    channels->feed = feed;
}

void gv_channels_observe(gv_channels *channels, gv_sample_observer *observer, void *data) {
    pthread_mutex_lock(&channels->observer_lock);
    channels->observer = observer;
    channels->observer_data = data;
    pthread_mutex_unlock(&channels->observer_lock);
}

/* A pushing program hears no answer, so refusals are counted and now and then announced. */
static void receive(void *data, const cJSON *message, const GError *unreadable) {
    gv_channels *channels = data;
    g_autoptr(GError) refusal = nullptr;
    if (!message || !enter_samples(channels, message, &refusal))
        count_refusal(channels, refusal ? refusal : unreadable);
}

static bool accepts(void *self, const gv_overview *next, GError **error) {
    gv_channels *channels = self;
    if (!gv_channel_set_check(next->settings, error))
        return false;
    if (channels->sample_socket || !channels->listen ||
        !gv_settings_json(next->settings, "load.channels")->child)
        return true;
    channels->sample_socket = gv_sample_socket_new(next->settings, receive, channels, error);
    return channels->sample_socket != nullptr;
}

static bool has_lists(const gv_channels *channels, char **lists[LISTS]) {
    for (int i = 0; i < LISTS; i++)
        if (!channels->lists[i] ||
            !g_strv_equal((const char *const *)channels->lists[i], (const char *const *)lists[i]))
            return false;
    return true;
}

static void free_lists(char **lists[LISTS]) {
    for (int i = 0; i < LISTS; i++)
        g_clear_pointer(&lists[i], g_strfreev);
}

static void configure(void *self, const gv_overview *overview) {
    gv_channels *channels = self;
    char **lists[LISTS] = {[NAMES] = gv_list_texts(overview->settings, "load.channels", "name"),
                           [UNITS] = gv_list_texts(overview->settings, "load.channels", "unit"),
                           [GAUGES] = gv_overview_gauges(overview)
                                          ? gv_list_texts(overview->settings, "gauges", "name")
                                          : g_new0(char *, 1)};
    pthread_mutex_lock(&channels->lock);
    /* Frames that wait keep their place through a change that does not concern them. */
    if (!has_lists(channels, lists) || !gv_channel_set_suits(channels->channel_set, overview->settings)) {
        drain(channels, true);
        free_lists(channels->lists);
        for (int i = 0; i < LISTS; i++)
            channels->lists[i] = g_steal_pointer(&lists[i]);
        channels->channel_set = gv_channel_set_new(overview->settings, channels->channel_set);
        channels->gauges = gv_overview_gauges(overview);
        channels->frame_bytes = sizeof(waiting_frame) + (channels->gauges + 1) / 2 * 2 * sizeof(float);
        bool any = gv_channel_set_count(channels->channel_set) > 0;
        g_free(channels->waiting);
        channels->waiting = any ? g_malloc_n(MOST_WAITING, channels->frame_bytes) : nullptr;
        channels->cue = !any ? GV_TOPIC_COUNT : channels->gauges ? GV_TOPIC_GAUGES : GV_TOPIC_RAW;
    }
    pthread_mutex_unlock(&channels->lock);
    free_lists(lists);
}

static void status(void *self, cJSON *reply) {
    gv_channels *channels = self;
    gv_sample_socket *sample_socket = channels->sample_socket;
    if (!sample_socket)
        return;
    cJSON *load = cJSON_AddObjectToObject(reply, "load");
    cJSON_AddStringToObject(load, "endpoint", gv_sample_socket_endpoint(sample_socket));
    pthread_mutex_lock(&channels->lock);
    cJSON_AddItemToObject(load, "channels", gv_channel_set_status(channels->channel_set));
    cJSON_AddNumberToObject(load, "refused", (double)channels->refused);
    cJSON_AddNumberToObject(load, "unmatched", (double)channels->unmatched);
    pthread_mutex_unlock(&channels->lock);
}

static void destroy(gv_channels *channels) {
    gv_channel_set_free(channels->channel_set);
    free_lists(channels->lists);
    g_free(channels->waiting);
    g_free(channels);
}

static void free_channels(void *self) {
    gv_channels *channels = self;
    gv_sample_socket_free(channels->sample_socket);
    pthread_mutex_lock(&channels->lock);
    channels->ending = true;
    pthread_cond_signal(&channels->changed);
    pthread_mutex_unlock(&channels->lock);
    pthread_join(channels->thread, nullptr);
    destroy(channels);
}

const gv_sink_ops gv_channels_ops = {.name = "channels",
                                     .wants = wants,
                                     .take = take,
                                     .accepts = accepts,
                                     .configure = configure,
                                     .flush = flush,
                                     .status = status,
                                     .free = free_channels};

gv_channels *gv_channels_attach(gv_engine *engine, bool listen, GError **error) {
    g_autoptr(gv_settings) settings = gv_engine_settings(engine);
    gv_channels *channels = g_new(gv_channels, 1);
    *channels = (gv_channels){.engine = engine,
                              .listen = listen,
                              .cue = GV_TOPIC_COUNT,
                              .system_shift = gv_wall_shift(),
                              .observer_lock = PTHREAD_MUTEX_INITIALIZER,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .drained = PTHREAD_COND_INITIALIZER,
                              .channel_set = gv_channel_set_new(settings, nullptr)};
    gv_cond_init(&channels->changed);
    if (pthread_create(&channels->thread, nullptr, keep_releasing, channels) != 0) {
        gv_error_set(error, GV_ERROR_MEMORY, "cannot start the channels' thread");
        destroy(channels);
        return nullptr;
    }
    gv_engine_add_sink(engine, &gv_channels_ops, channels);
    return channels;
}
