/* Each field as a PNG picture: over its own frame where there is one, and else over the reference. */
#include "sink/export/export.h"

#include "base/whole_file.h"
#include "figure/overlay.h"
#include "schema/lab.h"
#include "source/replay_hint.h"

#include <libdeflate.h>
#include <pthread.h>

typedef struct {
    int64_t seq;
    bool is_reference;
    gv_backdrop *backdrop;
} kept_frame;

typedef struct {
    char *folder;
    gv_settings *settings;
    bool has_field;
    pthread_mutex_t lock;
    GQueue waiting;         /* of kept_frame: the field thread is behind the frame thread */
    gv_backdrop *reference; /* this and the next are the field thread's */
    GError *failure;
} pictures;

static void free_kept(void *data) {
    kept_frame *kept = data;
    g_free(kept->backdrop);
    g_free(kept);
}

static void keep(pictures *self, const gv_message *message) {
    kept_frame *kept = g_new(kept_frame, 1);
    *kept = (kept_frame){message->frame->seq, message->topic == GV_TOPIC_REFERENCE,
                         gv_backdrop_new(message->image)};
    pthread_mutex_lock(&self->lock);
    g_queue_push_tail(&self->waiting, kept);
    pthread_mutex_unlock(&self->lock);
}

/* This frame's backdrop, which the caller frees, or NULL. Earlier ones are done with. */
static gv_backdrop *claim(pictures *self, int64_t seq) {
    gv_backdrop *own = nullptr;
    pthread_mutex_lock(&self->lock);
    while (self->waiting.head && ((kept_frame *)self->waiting.head->data)->seq <= seq) {
        kept_frame *kept = g_queue_pop_head(&self->waiting);
        gv_backdrop **home = kept->is_reference ? &self->reference : kept->seq == seq ? &own : nullptr;
        if (home) {
            g_free(*home);
            *home = g_steal_pointer(&kept->backdrop);
        }
        free_kept(kept);
    }
    pthread_mutex_unlock(&self->lock);
    return own;
}

bool gv_pictures_check(const gv_settings *settings, const gv_result *field, GError **error) {
    const char *name = gv_settings_string(settings, "export.quantity");
    return !(gv_settings_choices(settings, "export.formats") & (GV_EXPORT_PNG | GV_EXPORT_MP4)) || !*name ||
           gv_pictured_array(settings, &field->arrays, error);
}

/* Our mark follows the header, as a chunk of its own. */
static bool write_marked(FILE *file, const void *subject, GError **) {
    enum { HEADER_BYTES = 33, TYPE_BYTES = 4 };
    static const char chunk[] = "tEXt" GV_PICTURE_MARK;
    size_t size = 0;
    const uint8_t *png = g_bytes_get_data((GBytes *)subject, &size);
    uint32_t length = GUINT32_TO_BE(sizeof chunk - 1 - TYPE_BYTES);
    uint32_t sum = libdeflate_crc32(0, chunk, sizeof chunk - 1);
    sum = GUINT32_TO_BE(sum);
    fwrite(png, 1, HEADER_BYTES, file);
    fwrite(&length, sizeof length, 1, file);
    fwrite(chunk, 1, sizeof chunk - 1, file);
    fwrite(&sum, sizeof sum, 1, file);
    fwrite(png + HEADER_BYTES, 1, size - HEADER_BYTES, file);
    return true;
}

static bool draw(const pictures *self, const gv_message *message, const gv_backdrop *own, GError **error) {
    gv_overlay overlay = {.settings = self->settings,
                          .backdrop = own ? own : self->reference,
                          .deformed = own != nullptr,
                          .grid = &message->field->grid,
                          .arrays = message->arrays,
                          .caption = message->frame->name};
    if (!gv_overlay_style(&overlay, error))
        return false;
    if (!overlay.backdrop)
        return gv_fail(error, GV_ERROR_IO, "there is no image to draw %s on", message->frame->name);
    g_autoptr(GBytes) png = gv_overlay_draw(&overlay, error);
    g_autofree char *path =
        png ? gv_output_claim(self->folder, GV_OUTPUT_PICTURE, message->frame->name, error) : nullptr;
    return path && gv_file_replace(path, write_marked, png, error);
}

static bool wants(void *data, gv_topic topic, const gv_frame_info *frame) {
    if (!((pictures *)data)->has_field)
        return false;
    if (topic == GV_TOPIC_RAW)
        return !frame->replay || !frame->replay->skip_field;
    return topic == GV_TOPIC_REFERENCE || topic == GV_TOPIC_FIELD;
}

static void take(void *data, const gv_message *message) {
    pictures *self = data;
    if (message->topic != GV_TOPIC_FIELD) {
        keep(self, message);
        return;
    }
    g_autofree gv_backdrop *own = claim(self, message->frame->seq);
    if (gv_export_takes_field(message) && !self->failure)
        draw(self, message, own, &self->failure);
}

static void configure(void *data, const gv_overview *overview) {
    pictures *self = data;
    g_clear_pointer(&self->settings, gv_settings_unref);
    self->settings = gv_settings_ref(overview->settings);
    self->has_field = gv_overview_field(overview) != nullptr;
}

static bool flush(void *data, GError **error) {
    return gv_export_check(((pictures *)data)->failure, error);
}

static void free_pictures(void *data) {
    pictures *self = data;
    g_queue_clear_full(&self->waiting, free_kept);
    g_clear_pointer(&self->settings, gv_settings_unref);
    g_clear_error(&self->failure);
    g_free(self->reference);
    g_free(self->folder);
    g_free(self);
}

gv_sink gv_pictures_new(const char *folder) {
    static const gv_sink_ops ops = {.name = "pictures",
                                    .wants = wants,
                                    .take = take,
                                    .configure = configure,
                                    .flush = flush,
                                    .free = free_pictures};
    pictures *self = g_new(pictures, 1);
    *self = (pictures){.folder = g_strdup(folder), .lock = PTHREAD_MUTEX_INITIALIZER};
    return (gv_sink){&ops, self};
}
