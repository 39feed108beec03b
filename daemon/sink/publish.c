#include "sink/publish.h"

#include "sink/outlet.h"

#include <string.h>

enum {
    STALL_BYTES = 96 << 20, /* what a stalled subscriber's queue may hold */
    SHORTEST_QUEUE = 3,     /* a fourth message may be on its way into the socket */
    FIRST_QUEUE = 32,       /* until the source shows its frames */
    LONGEST_QUEUE = 1024,
    LONGEST_GAUGE_QUEUE = 8192,
    SMALL_MESSAGE_BYTES = 4096,
};

struct gv_publisher {
    gv_engine *engine;
    gv_outlet *all, *gauges;
};

static bool is_small(gv_topic topic) {
    return topic == GV_TOPIC_GAUGES || topic == GV_TOPIC_EVENT || topic == GV_TOPIC_STATUS;
}

static bool wants(void *self, gv_topic topic, G_GNUC_UNUSED const gv_frame_info *frame) {
    gv_publisher *publisher = self;
    if (topic >= GV_PUBLISHED_TOPICS)
        return false;
    /* A gauge that is known to be wanted goes out first; the next topic of its frame does the polling. */
    if (topic == GV_TOPIC_GAUGES && gv_outlet_wants(publisher->gauges, topic))
        return true;
    bool rare = topic == GV_TOPIC_EVENT || topic == GV_TOPIC_STATUS;
    gv_outlet_poll(publisher->all, rare);
    gv_outlet_poll(publisher->gauges, rare);
    return gv_outlet_wants(publisher->all, topic) ||
           (is_small(topic) && gv_outlet_wants(publisher->gauges, topic));
}

static void take(void *self, const gv_message *message) {
    gv_publisher *publisher = self;
    const char *name = gv_topic_names[message->topic];
    if (is_small(message->topic) && gv_outlet_wants(publisher->gauges, message->topic))
        gv_outlet_send(publisher->gauges, name, message);
    if (gv_outlet_wants(publisher->all, message->topic))
        gv_outlet_send(publisher->all, name, message);
}

/* ZeroMQ counts messages, not bytes. */
static int queue_for(size_t message_bytes, int longest) {
    return (int)CLAMP(STALL_BYTES / MAX(message_bytes, 1), SHORTEST_QUEUE, (size_t)longest);
}

static int main_queue(const gv_outline *outline) {
    return outline->layout ? queue_for(outline->largest_message, LONGEST_QUEUE) : FIRST_QUEUE;
}

static int gauge_queue(const gv_outline *outline) {
    size_t bytes = SMALL_MESSAGE_BYTES + strlen(outline->gauge_members);
    for (int i = 0; outline->gauges && i < outline->gauges->count; i++)
        bytes += 2 * gv_array_bytes(&outline->gauges->items[i]); /* sinks add arrays of their own */
    return queue_for(bytes, LONGEST_GAUGE_QUEUE);
}

static bool shorten(gv_outlet *outlet, int queue, GError **error) {
    return queue >= gv_outlet_queue(outlet) || gv_outlet_set_queue(outlet, queue, error);
}

static bool accepts(void *self, const gv_outline *next, GError **error) {
    gv_publisher *publisher = self;
    return !next->layout || (shorten(publisher->all, main_queue(next), error) &&
                             shorten(publisher->gauges, gauge_queue(next), error));
}

/* A longer queue is worth making subscribers reconnect for only if the present one is far too short. */
static void lengthen(gv_publisher *publisher, gv_outlet *outlet, int queue) {
    int present = gv_outlet_queue(outlet);
    gv_outlet_poll(outlet, true);
    bool worth_it = gv_outlet_arrivals(outlet) == 0 || (present < FIRST_QUEUE && queue >= 8 * present);
    g_autoptr(GError) error = NULL;
    if (queue > present && worth_it && !gv_outlet_set_queue(outlet, queue, &error))
        gv_engine_event(publisher->engine, GV_EVENT_ERROR, "publish", NULL, "%s", error->message);
}

static void configure(void *self, const gv_outline *outline) {
    gv_publisher *publisher = self;
    lengthen(publisher, publisher->all, main_queue(outline));
    lengthen(publisher, publisher->gauges, gauge_queue(outline));
}

static void add_status(void *self, cJSON *status) {
    gv_publisher *publisher = self;
    const gv_listener *all = gv_outlet_listener(publisher->all);
    const gv_listener *gauges = gv_outlet_listener(publisher->gauges);
    gv_outlet_poll(publisher->all, false);
    gv_outlet_poll(publisher->gauges, false);
    cJSON *publish = cJSON_AddObjectToObject(status, "publish");
    cJSON_AddStringToObject(publish, "endpoint", gv_listener_endpoint(all));
    cJSON_AddStringToObject(publish, "gauges_endpoint", gv_listener_endpoint(gauges));
    cJSON_AddBoolToObject(publish, "encrypted", gv_listener_encrypted(all));
    cJSON_AddBoolToObject(publish, "gauges_encrypted", gv_listener_encrypted(gauges));
    const char *key = gv_listener_public_key(gv_listener_encrypted(all) ? all : gauges);
    if (*key)
        cJSON_AddStringToObject(publish, "server_key", key);
    cJSON_AddNumberToObject(publish, "queue", gv_outlet_queue(publisher->all));
    cJSON_AddNumberToObject(publish, "subscriptions",
                            gv_outlet_arrivals(publisher->all) + gv_outlet_arrivals(publisher->gauges));
}

static void free_publisher(void *self) {
    gv_publisher *publisher = self;
    gv_outlet_free(publisher->all);
    gv_outlet_free(publisher->gauges);
    g_free(publisher);
}

gv_publisher *gv_publisher_attach(gv_engine *engine, GError **error) {
    static const gv_sink_ops ops = {.name = "publish",
                                    .wants = wants,
                                    .take = take,
                                    .accepts = accepts,
                                    .configure = configure,
                                    .status = add_status,
                                    .free = free_publisher};
    g_autoptr(gv_settings) settings = gv_engine_settings(engine);
    gv_publisher *publisher = g_new0(gv_publisher, 1);
    publisher->engine = engine;
    publisher->all = gv_outlet_new(settings, "publish.endpoint", FIRST_QUEUE, error);
    if (publisher->all)
        publisher->gauges = gv_outlet_new(settings, "publish.gauges_endpoint", LONGEST_GAUGE_QUEUE, error);
    if (!publisher->gauges) {
        free_publisher(publisher);
        return NULL;
    }
    gv_engine_add_sink(engine, &ops, publisher);
    return publisher;
}

void gv_publisher_send(gv_publisher *publisher, const char *topic, const gv_message *message) {
    gv_outlet_send(publisher->all, topic, message);
}

char **gv_publisher_subscriptions(gv_publisher *publisher, const char *prefix) {
    return gv_outlet_subscriptions(publisher->all, prefix);
}

unsigned gv_publisher_subscription_serial(gv_publisher *publisher) {
    gv_outlet_poll(publisher->all, false);
    return gv_outlet_changes(publisher->all);
}
