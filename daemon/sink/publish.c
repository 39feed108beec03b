#include "sink/publish.h"

#include "schema/turnstile.h"
#include "sink/outlet.h"

#include <string.h>

enum {
    LONGEST_QUEUE = 1024,
    LONGEST_GAUGE_QUEUE = 8192,
    TYPICAL_CAMERA_BYTES = 3 << 19,
    SMALL_MESSAGE_BYTES = 4096,
};

struct gv_publisher {
    gv_engine *engine;
    gv_outlet *all, *gauges;
};

static bool is_small(gv_topic topic) {
    return topic == GV_TOPIC_GAUGES || topic == GV_TOPIC_EVENT || topic == GV_TOPIC_STATUS;
}

static bool wants(void *self, gv_topic topic, const gv_frame_info *) {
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

static void send_on(gv_publisher *publisher, gv_outlet *outlet, const char *topic,
                    const gv_message *message) {
    if (!gv_outlet_send(outlet, topic, message))
        gv_engine_event(publisher->engine, GV_EVENT_WARNING, "publish", nullptr,
                        "a subscriber stalled after messages had grown, so the queue was shortened and all "
                        "must reconnect");
}

static void take(void *self, const gv_message *message) {
    gv_publisher *publisher = self;
    const char *name = gv_topic_names[message->topic];
    if (is_small(message->topic) && gv_outlet_wants(publisher->gauges, message->topic))
        send_on(publisher, publisher->gauges, name, message);
    if (gv_outlet_wants(publisher->all, message->topic))
        send_on(publisher, publisher->all, name, message);
}

static size_t gauge_message_bytes(const gv_outline *outline) {
    size_t bytes = SMALL_MESSAGE_BYTES + strlen(outline->gauge_members);
    for (int i = 0; outline->gauges && i < outline->gauges->count; i++)
        bytes += 2 * gv_array_bytes(&outline->gauges->items[i]); /* sinks add arrays of their own */
    return bytes;
}

/* Until a source shows its frames, it is a guess. Programs that push frames count on every result, so theirs
 * is the longest queue. */
static size_t largest_message_bytes(const gv_outline *outline) {
    if (outline->layout)
        return outline->largest_message;
    return gv_settings_choice(outline->settings, "source.type") == GV_SOURCE_STREAM ? SMALL_MESSAGE_BYTES
                                                                                    : TYPICAL_CAMERA_BYTES;
}

static bool expect(gv_publisher *publisher, const gv_outline *outline, GError **error) {
    return gv_outlet_expect(publisher->all, outline->settings, largest_message_bytes(outline), error) &&
           gv_outlet_expect(publisher->gauges, outline->settings, gauge_message_bytes(outline), error);
}

/* The sockets are bound only now, when the first plan tells how long their queues can be. */
static bool accepts(void *self, const gv_outline *next, GError **error) {
    gv_publisher *publisher = self;
    return gv_outlet_listener(publisher->gauges) || expect(publisher, next, error);
}

static void configure(void *self, const gv_outline *outline) {
    gv_publisher *publisher = self;
    g_autoptr(GError) error = nullptr;
    if (outline->layout && !expect(publisher, outline, &error))
        gv_engine_event(publisher->engine, GV_EVENT_ERROR, "publish", nullptr, "%s", error->message);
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
    cJSON_AddNumberToObject(publish, "limit", gv_connection_limit());
    cJSON_AddNumberToObject(publish, "refused", gv_listener_refused(all) + gv_listener_refused(gauges));
    cJSON_AddNumberToObject(publish, "subscriptions",
                            gv_outlet_arrivals(publisher->all) + gv_outlet_arrivals(publisher->gauges));
}

static void free_publisher(void *self) {
    gv_publisher *publisher = self;
    gv_outlet_free(publisher->all);
    gv_outlet_free(publisher->gauges);
    g_free(publisher);
}

gv_publisher *gv_publisher_attach(gv_engine *engine) {
    static const gv_sink_ops ops = {.name = "publish",
                                    .wants = wants,
                                    .take = take,
                                    .accepts = accepts,
                                    .configure = configure,
                                    .status = add_status,
                                    .free = free_publisher};
    gv_publisher *publisher = g_new0(gv_publisher, 1);
    publisher->engine = engine;
    publisher->all = gv_outlet_new("publish.endpoint", LONGEST_QUEUE);
    publisher->gauges = gv_outlet_new("publish.gauges_endpoint", LONGEST_GAUGE_QUEUE);
    gv_engine_add_sink(engine, &ops, publisher);
    return publisher;
}

void gv_publisher_send(gv_publisher *publisher, const char *topic, const gv_message *message) {
    send_on(publisher, publisher->all, topic, message);
}

char **gv_publisher_subscriptions(gv_publisher *publisher, const char *prefix) {
    return gv_outlet_subscriptions(publisher->all, prefix);
}

unsigned gv_publisher_subscription_serial(gv_publisher *publisher) {
    gv_outlet_poll(publisher->all, false);
    return gv_outlet_changes(publisher->all);
}
