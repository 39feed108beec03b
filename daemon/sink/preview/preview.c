#include "sink/preview/preview.h"

#include "base/clock.h"
#include "compute/frame.h"
#include "schema/quantities.h"
#include "sink/preview/mailbox.h"
#include "sink/preview/reduce.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define PREFIX "preview/"

/* Bounds on the work that subscribers can ask for. */
enum { MOST_VIEWS = 8, LARGEST_SIZE = 2048 };

constexpr int64_t PERIOD_NS = 1000000000 / 30;
constexpr int64_t FOCUS_PERIOD_NS = 250000000; /* while only Sobel's figures are shown */
constexpr int64_t LOOK_PERIOD_NS = 40000000;   /* between looks at the subscriptions */

typedef enum { IMAGE, SOBEL, FIELD, CONTENTS } content;

static const gv_topic topics_of[CONTENTS] = {GV_TOPIC_FRAME, GV_TOPIC_SOBEL, GV_TOPIC_FIELD};

typedef struct {
    char topic[96];
    gv_rectangle crop;
    int size;
    content layer;
    int camera;
    bool is_new;
} view;

typedef struct {
    gv_publisher *publisher;
    const char **field_arrays;
    gv_mailbox *mailboxes[CONTENTS];
    _Atomic int64_t periods[CONTENTS]; /* 0 while nobody looks */
    _Atomic float white;
    atomic_bool depth_known, ending;
    sem_t wake;
    pthread_t thread;

    /* The thread's own. */
    view views[MOST_VIEWS];
    int view_count;
    gv_reduced reduced;
} preview;

static bool parse_view(const char *topic, view *parsed) {
    if (g_strlcpy(parsed->topic, topic, sizeof parsed->topic) >= sizeof parsed->topic)
        return false;
    g_auto(GStrv) words = g_strsplit(topic + strlen(PREFIX), ",", -1);
    int *const numbers[] = {&parsed->crop.x, &parsed->crop.y, &parsed->crop.width, &parsed->crop.height,
                            &parsed->size};
    const size_t count = G_N_ELEMENTS(numbers);
    if (g_strv_length(words) != count + 1)
        return false;
    for (size_t i = 0; i < count; i++) {
        int64_t number;
        if (!g_ascii_string_to_signed(words[i], 10, i < 2 ? 0 : 1, GV_IMAGE_MAX_SIDE, &number, nullptr))
            return false;
        *numbers[i] = (int)number;
    }
    parsed->size = MIN(parsed->size, LARGEST_SIZE);
    parsed->layer = g_str_has_prefix(words[count], "sobel;") ? SOBEL : IMAGE;
    parsed->camera = g_str_has_prefix(words[count], "image_1;");
    return parsed->layer == SOBEL || parsed->camera == 1 || g_str_has_prefix(words[count], "image;");
}

static void read_views(preview *self) {
    g_auto(GStrv) topics = gv_publisher_subscriptions(self->publisher, PREFIX);
    int64_t periods[CONTENTS] = {};
    self->view_count = 0;
    for (char **topic = topics; *topic && self->view_count < MOST_VIEWS; topic++) {
        view *next = &self->views[self->view_count];
        if (!parse_view(*topic, next))
            continue;
        next->is_new = true;
        self->view_count++;
        periods[IMAGE] = periods[FIELD] = periods[next->layer] = PERIOD_NS;
        periods[SOBEL] = periods[SOBEL] ? periods[SOBEL] : FOCUS_PERIOD_NS;
    }
    for (content i = 0; i < CONTENTS; i++)
        self->periods[i] = periods[i];
}

static void send_reduced(preview *self, const view *to, const gv_still *still) {
    gv_message message = {.topic = GV_TOPIC_FRAME,
                          .frame = &still->frame,
                          .arrays = &self->reduced.arrays,
                          .attributes = &self->reduced.attributes};
    gv_publisher_send(self->publisher, to->topic, &message);
}

static void send_image(preview *self, const view *to) {
    const gv_still *frame = gv_mailbox_still(self->mailboxes[IMAGE]);
    const gv_still *sobel = gv_mailbox_still(self->mailboxes[SOBEL]);
    const gv_still *shown = to->layer == SOBEL ? sobel : frame;
    if (frame->arrays.count <= to->camera || !shown->arrays.count)
        return;
    gv_levels levels = gv_levels_measure(&frame->arrays.items[to->camera], self->white, self->depth_known);
    if (to->layer == SOBEL)
        levels.saturation = INFINITY;
    gv_reduce_image(&shown->arrays.items[to->camera], &levels, to->crop, to->size, &self->reduced);
    gv_attributes_add_scalars(&self->reduced.attributes, &sobel->figures);
    send_reduced(self, to, shown);
}

static void send_field(preview *self, const view *to) {
    const gv_still *field = gv_mailbox_still(self->mailboxes[FIELD]);
    if (!field->arrays.count)
        return;
    gv_reduce_field(&field->arrays, &field->grid, to->crop, &self->reduced);
    send_reduced(self, to, field);
}

/* A new view gets the last stills too, so that a stopped daemon can be zoomed into. */
static void serve_views(preview *self) {
    bool fresh[CONTENTS];
    for (content i = 0; i < CONTENTS; i++)
        fresh[i] = gv_mailbox_collect(self->mailboxes[i]);
    /* Sobel's figures follow their frame, which may have gone out with older ones, and may be the last. */
    bool figures_came = fresh[SOBEL] && gv_mailbox_still(self->mailboxes[SOBEL])->frame.arrival_ns ==
                                            gv_mailbox_still(self->mailboxes[IMAGE])->frame.arrival_ns;
    for (view *to = self->views; to < self->views + self->view_count; to++) {
        if (to->is_new || fresh[to->layer] || figures_came)
            send_image(self, to);
        if (to->camera == 0 && (to->is_new || fresh[FIELD]))
            send_field(self, to);
        to->is_new = false;
    }
}

static void *run_thread(void *data) {
    preview *self = data;
    unsigned serial = gv_publisher_subscription_serial(self->publisher) - 1;
    while (!self->ending) {
        unsigned now = gv_publisher_subscription_serial(self->publisher);
        if (now != serial)
            read_views(self);
        serial = now;
        serve_views(self);
        int64_t until = gv_clock_steady() + LOOK_PERIOD_NS;
        sem_clockwait(&self->wake, CLOCK_MONOTONIC,
                      &(struct timespec){until / 1000000000, until % 1000000000});
    }
    return nullptr;
}

static content content_of(gv_topic topic) {
    content found = 0;
    while (found < CONTENTS && topics_of[found] != topic)
        found++;
    return found;
}

static bool wants(void *data, gv_topic topic, const gv_frame_info *frame) {
    (void)frame;
    preview *self = data;
    content which = content_of(topic);
    return which < CONTENTS && self->periods[which] &&
           gv_mailbox_due(self->mailboxes[which], self->periods[which]);
}

static void take(void *data, const gv_message *message) {
    preview *self = data;
    content which = content_of(message->topic);
    if (which < CONTENTS &&
        gv_mailbox_offer(self->mailboxes[which], message,
                         which == FIELD ? self->field_arrays : GV_CHOICES("image", "image_1", "magnitude"),
                         self->periods[which]))
        sem_post(&self->wake);
}

static void configure(void *data, const gv_overview *overview) {
    preview *self = data;
    if (!overview->layout)
        return;
    self->white = gv_frame_shape_of(overview->layout, false).white;
    self->depth_known = isfinite(self->white) && (overview->layout->bits || overview->layout->dtype == GV_U8);
}

static void free_preview(void *data) {
    preview *self = data;
    self->ending = true;
    sem_post(&self->wake);
    pthread_join(self->thread, nullptr);
    sem_destroy(&self->wake);
    for (content i = 0; i < CONTENTS; i++)
        gv_mailbox_free(self->mailboxes[i]);
    g_byte_array_unref(self->reduced.bytes);
    g_free((void *)self->field_arrays);
    g_free(self);
}

void gv_preview_attach(gv_engine *engine, gv_publisher *publisher) {
    static const gv_sink_ops ops = {
        .name = "preview", .wants = wants, .take = take, .configure = configure, .free = free_preview};
    preview *self = g_new0(preview, 1);
    self->publisher = publisher;
    self->white = INFINITY;
    for (content i = 0; i < CONTENTS; i++)
        self->mailboxes[i] = gv_mailbox_new();
    self->reduced.bytes = g_byte_array_new();
    self->field_arrays = gv_quantity_names(GV_STAGE_FIELD, GV_IN_PREVIEW | GV_IN_MENU);
    sem_init(&self->wake, 0, 0);
    if (pthread_create(&self->thread, nullptr, run_thread, self) != 0)
        g_error("no thread for previews could be started");
    gv_engine_add_sink(engine, &ops, self);
}
