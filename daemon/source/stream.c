/* The stream source. A thread receives one frame ahead, which is copied into a slot as it is handed out, so a
 * stop loses nothing. Pushed frames wait for a slot; a newer frame from upstream replaces one that waits. */
#include "base/clock.h"
#include "base/image_array.h"
#include "source/driver.h"
#include "source/stream_frame.h"
#include "source/stream_socket.h"

constexpr int64_t retry_ns = 20000000;

/* A source that replaces another has to wait for the endpoint, which is then no error. */
static atomic_int streams_open;

typedef struct {
    gv_source source;
    gv_source_params params; /* holds a reference to the settings */
    bool lossless;
    GThread *thread;
    gv_stream_socket *socket; /* the thread's */

    pthread_cond_t room;
    bool quit;
    char *endpoint;
    gv_stream_frame frame; /* waiting if it has a message */
    int64_t arrival_ns;
    uint64_t missed, refused; /* not yet reported */
    uint64_t refused_in_all;
    char *last_refusal;
    uint64_t count;
    int64_t last_seq;
    bool *lent; /* NULL while stopped */
} stream;

static void note_socket(stream *self) {
    self->endpoint = g_strdup(gv_stream_socket_endpoint(self->socket));
    g_autofree char *reason = g_strdup_printf("no frame has arrived yet on %s", self->endpoint);
    gv_source_await(&self->source, reason);
}

static void take_over_endpoint(stream *self) {
    gv_source_wait(&self->source, &self->room, gv_clock_steady() + retry_ns);
    g_autoptr(GError) error = nullptr;
    self->socket = gv_stream_socket_new(&self->params, &error);
    if (self->socket)
        note_socket(self);
    else if (streams_open == 1)
        gv_source_await(&self->source, error->message);
}

static void note_refusal(stream *self, const GError *error) {
    self->refused++;
    self->refused_in_all++;
    g_free(self->last_refusal);
    self->last_refusal = g_strdup(error->message);
    if (!self->source.known)
        gv_source_await(&self->source, error->message);
}

static void accept_frame(stream *self, const gv_stream_frame *frame) {
    if (!self->lossless && self->lent) {
        self->missed += self->frame.message != nullptr;
        if (self->last_seq >= 0 && frame->seq > self->last_seq)
            self->missed += (uint64_t)(frame->seq - self->last_seq - 1);
    }
    gv_wire_message_free(self->frame.message);
    self->frame = *frame;
    self->last_seq = frame->seq;
    self->arrival_ns = gv_clock_steady();
    gv_source_info info = gv_source_info_of(&frame->layout, self->lossless, -1);
    gv_source_announce(&self->source, &info);
    gv_source_await(&self->source, nullptr);
}

static void receive_one(stream *self) {
    pthread_mutex_unlock(&self->source.lock);
    g_autoptr(GPtrArray) parts = gv_stream_socket_receive(self->socket);
    g_autoptr(GError) error = nullptr;
    gv_stream_frame frame;
    bool valid = parts && gv_stream_frame_parse(parts, &frame, &error);
    pthread_mutex_lock(&self->source.lock);
    if (valid)
        accept_frame(self, &frame);
    else if (parts)
        note_refusal(self, error);
    if (parts)
        pthread_cond_signal(&self->source.pending);
}

static void *receive_frames(void *data) {
    stream *self = data;
    pthread_mutex_lock(&self->source.lock);
    while (!self->quit) {
        if (!self->socket)
            take_over_endpoint(self);
        else if (self->lossless && self->frame.message)
            pthread_cond_wait(&self->room, &self->source.lock);
        else
            receive_one(self);
    }
    pthread_mutex_unlock(&self->source.lock);
    return nullptr;
}

static gv_source_event hand_out(stream *self, int slot, gv_capture *capture) {
    gv_stream_frame frame = self->frame;
    self->frame.message = nullptr;
    self->lent[slot] = true;
    self->count++;
    *capture = (gv_capture){
        .slot = slot,
        .image = {frame.layout, self->source.slots[slot]},
        .frame_id = frame.frame_id ? frame.frame_id : self->count,
        .time_ns = frame.time_ns ? frame.time_ns : gv_clock_wall_at(self->arrival_ns),
        .arrival_ns = self->arrival_ns,
        .camera_ns = frame.camera_ns,
    };
    pthread_cond_signal(&self->room);
    /* Only the calling thread can stop the source, so the slot stays valid without the lock. */
    pthread_mutex_unlock(&self->source.lock);
    gv_image_gather(&frame.message->arrays, capture->image.data);
    gv_wire_message_free(frame.message);
    pthread_mutex_lock(&self->source.lock);
    return GV_SOURCE_FRAME;
}

static gv_source_event report_drops(uint64_t *count, gv_drop_cause cause, gv_capture *capture) {
    *capture = (gv_capture){.dropped = *count, .cause = cause};
    *count = 0;
    return GV_SOURCE_DROPPED;
}

static gv_source_event stream_poll(gv_source *source, gv_capture *capture, int64_t *, GError **error) {
    stream *self = (stream *)source;
    if (!self->lent)
        return GV_SOURCE_IDLE;
    if (self->refused) {
        gv_error_set(error, GV_ERROR_INVALID, "%s", self->last_refusal);
        return report_drops(&self->refused, GV_DROP_INVALID, capture);
    }
    if (self->missed)
        return report_drops(&self->missed, GV_DROP_OVERRUN, capture);
    for (int slot = 0; self->frame.message && gv_source_ring_fits(source) && slot < source->slot_count;
         slot++)
        if (!self->lent[slot])
            return hand_out(self, slot, capture);
    return GV_SOURCE_IDLE;
}

static void stream_release(gv_source *source, int slot) {
    stream *self = (stream *)source;
    if (self->lent)
        self->lent[slot] = false;
    if (self->frame.message)
        pthread_cond_signal(&source->pending);
}

static void stream_start(gv_source *source) {
    pthread_mutex_lock(&source->lock);
    ((stream *)source)->lent = g_new0(bool, source->slot_count);
    pthread_mutex_unlock(&source->lock);
}

static void stream_stop(gv_source *source) {
    pthread_mutex_lock(&source->lock);
    g_clear_pointer(&((stream *)source)->lent, g_free);
    pthread_mutex_unlock(&source->lock);
}

static void stream_status(gv_source *source, cJSON *status) {
    stream *self = (stream *)source;
    if (self->endpoint)
        cJSON_AddStringToObject(status, self->lossless ? "endpoint" : "upstream", self->endpoint);
    cJSON_AddNumberToObject(status, "refused", (double)self->refused_in_all);
    if (self->last_refusal)
        cJSON_AddStringToObject(status, "last_refusal", self->last_refusal);
}

static void stream_free(gv_source *source) {
    stream *self = (stream *)source;
    pthread_mutex_lock(&source->lock);
    self->quit = true;
    pthread_cond_signal(&self->room);
    pthread_mutex_unlock(&source->lock);
    g_thread_join(self->thread);
    gv_stream_socket_free(self->socket);
    streams_open--;
    gv_wire_message_free(self->frame.message);
    gv_settings_unref(self->params.settings);
    pthread_cond_destroy(&self->room);
    g_free(self->endpoint);
    g_free(self->last_refusal);
}

gv_source *gv_stream_open(const gv_source_params *params, GError **error) {
    static const gv_source_ops ops = {.start = stream_start,
                                      .stop = stream_stop,
                                      .free = stream_free,
                                      .poll = stream_poll,
                                      .release = stream_release,
                                      .status = stream_status};
    bool replaces = streams_open > 0;
    gv_stream_socket *socket = gv_stream_socket_new(params, replaces ? nullptr : error);
    if (!socket && !replaces)
        return nullptr;
    streams_open++;
    stream *self = gv_source_alloc(sizeof *self, &ops, GV_SOURCE_STREAM);
    self->params = *params;
    gv_settings_ref(self->params.settings);
    self->lossless = !params->stream.upstream[0];
    self->last_seq = -1;
    self->socket = socket;
    pthread_cond_init(&self->room, nullptr);
    if (socket)
        note_socket(self);
    self->thread = g_thread_new("gv-stream", receive_frames, self);
    return &self->source;
}
