#include "sink/preview.h"

#include "base/clock.h"
#include "compute/frame.h"
#include "sink/preview/reduce.h"
#include "sink/preview/tray.h"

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

typedef enum { IMAGE, SOBEL, FIELD, PARTS } part;

static const struct {
    gv_topic topic;
    const char *arrays[9]; /* ends with NULL */
} parts[PARTS] = {{GV_TOPIC_FRAME, {"image"}},
                  {GV_TOPIC_SOBEL, {"magnitude"}},
                  {GV_TOPIC_FIELD, {"u", "v", "status", "zncc", "exx", "eyy", "exy", "e1"}}};

typedef struct {
    char topic[96];
    gv_rectangle crop;
    int size;
    part layer;
    bool is_new;
} view;

typedef struct {
    gv_publisher *publisher;
    gv_tray *trays[PARTS];
    _Atomic int64_t periods[PARTS]; /* 0 while nobody looks */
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
    return parsed->layer == SOBEL || g_str_has_prefix(words[count], "image;");
}

static void read_views(preview *self) {
    g_auto(GStrv) topics = gv_publisher_subscriptions(self->publisher, PREFIX);
    int64_t periods[PARTS] = {};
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
    for (part i = 0; i < PARTS; i++)
        self->periods[i] = periods[i];
}

static void send_reduced(preview *self, const view *to, const gv_still *still) {
    gv_message message = {.topic = GV_TOPIC_FRAME,
                          .frame = &still->frame,
                          .arrays = &self->reduced.arrays,
                          .members = self->reduced.members->str};
    gv_publisher_send(self->publisher, to->topic, &message);
}

static void send_image(preview *self, const view *to) {
    const gv_still *frame = gv_tray_still(self->trays[IMAGE]);
    const gv_still *sobel = gv_tray_still(self->trays[SOBEL]);
    const gv_still *shown = to->layer == SOBEL ? sobel : frame;
    if (!frame->arrays.count || !shown->arrays.count)
        return;
    gv_levels levels = gv_levels_measure(frame->arrays.items, self->white, self->depth_known);
    if (to->layer == SOBEL)
        levels.saturation = INFINITY;
    gv_reduce_image(shown->arrays.items, &levels, to->crop, to->size, &self->reduced);
    g_string_append(self->reduced.members, sobel->members->str);
    send_reduced(self, to, shown);
}

static void send_field(preview *self, const view *to) {
    const gv_still *field = gv_tray_still(self->trays[FIELD]);
    if (!field->arrays.count)
        return;
    gv_reduce_field(&field->arrays, &field->grid, to->crop, &self->reduced);
    send_reduced(self, to, field);
}

/* A new view gets the last stills too, so that a stopped daemon can be zoomed into. */
static void serve_views(preview *self) {
    bool fresh[PARTS];
    for (part i = 0; i < PARTS; i++)
        fresh[i] = gv_tray_collect(self->trays[i]);
    /* Sobel's figures follow their frame, which may have gone out with older ones, and may be the last. */
    bool figures_came = fresh[SOBEL] && gv_tray_still(self->trays[SOBEL])->frame.arrival_ns ==
                                            gv_tray_still(self->trays[IMAGE])->frame.arrival_ns;
    for (view *to = self->views; to < self->views + self->view_count; to++) {
        if (to->is_new || fresh[to->layer] || figures_came)
            send_image(self, to);
        if (to->is_new || fresh[FIELD])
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

static part part_of(gv_topic topic) {
    part found = 0;
    while (found < PARTS && parts[found].topic != topic)
        found++;
    return found;
}

static bool wants(void *data, gv_topic topic, const gv_frame_info *frame) {
    (void)frame;
    preview *self = data;
    part which = part_of(topic);
    return which < PARTS && self->periods[which] && gv_tray_due(self->trays[which], self->periods[which]);
}

static void take(void *data, const gv_message *message) {
    preview *self = data;
    part which = part_of(message->topic);
    if (which < PARTS &&
        gv_tray_offer(self->trays[which], message, parts[which].arrays, self->periods[which]))
        sem_post(&self->wake);
}

static void configure(void *data, const gv_outline *outline) {
    preview *self = data;
    if (!outline->layout)
        return;
    self->white = gv_frame_shape_of(outline->layout, false).white;
    self->depth_known = isfinite(self->white) && (outline->layout->bits || outline->layout->dtype == GV_U8);
}

static void free_preview(void *data) {
    preview *self = data;
    self->ending = true;
    sem_post(&self->wake);
    pthread_join(self->thread, nullptr);
    sem_destroy(&self->wake);
    for (part i = 0; i < PARTS; i++)
        gv_tray_free(self->trays[i]);
    g_byte_array_unref(self->reduced.bytes);
    g_string_free(self->reduced.members, true);
    g_free(self);
}

void gv_preview_attach(gv_engine *engine, gv_publisher *publisher) {
    static const gv_sink_ops ops = {
        .name = "preview", .wants = wants, .take = take, .configure = configure, .free = free_preview};
    preview *self = g_new0(preview, 1);
    self->publisher = publisher;
    self->white = INFINITY;
    for (part i = 0; i < PARTS; i++)
        self->trays[i] = gv_tray_new();
    self->reduced.bytes = g_byte_array_new();
    self->reduced.members = g_string_new(nullptr);
    sem_init(&self->wake, 0, 0);
    if (pthread_create(&self->thread, nullptr, run_thread, self) != 0)
        g_error("no thread for previews could be started");
    gv_engine_add_sink(engine, &ops, self);
}
