#include "sink/publish/publish.h"

#include "net/header.h"
#include "net/limiter.h"
#include "pipeline/probe_readings.h"
#include "sink/publish/pub_socket.h"

#include <string.h>

enum {
    LONGEST_QUEUE = 1024,
    LONGEST_GAUGE_QUEUE = 8192,
    TYPICAL_CAMERA_BYTES = 3 << 19,
    SMALL_MESSAGE_BYTES = 4096,
};

struct gv_publisher {
    gv_engine *engine;
    gv_pub_socket *all, *gauges;
    char **field_arrays; /* publish.arrays */
    bool has_probes;
};

static bool is_small(gv_topic topic) {
    return topic == GV_TOPIC_GAUGES || topic == GV_TOPIC_EVENT || topic == GV_TOPIC_STATUS;
}

static bool wants(void *self, gv_topic topic, const gv_frame_info *) {
    gv_publisher *publisher = self;
    if (topic >= GV_PUBLISHED_TOPICS)
        return false;
    /* A gauge that is known to be wanted goes out first; the next topic of its frame does the polling. */
    if (topic == GV_TOPIC_GAUGES && gv_pub_socket_wants(publisher->gauges, topic))
        return true;
    bool rare = topic == GV_TOPIC_EVENT || topic == GV_TOPIC_STATUS;
    gv_pub_socket_poll(publisher->all, rare);
    gv_pub_socket_poll(publisher->gauges, rare);
    return gv_pub_socket_wants(publisher->all, topic) ||
           (topic == GV_TOPIC_FIELD && publisher->has_probes &&
            gv_pub_socket_wants(publisher->all, GV_TOPIC_PROBES)) ||
           (is_small(topic) && gv_pub_socket_wants(publisher->gauges, topic));
}

static void send_on(gv_publisher *publisher, gv_pub_socket *pub_socket, const char *topic,
                    const gv_message *message) {
    if (!gv_pub_socket_send(pub_socket, topic, message))
        gv_engine_event(publisher->engine, GV_EVENT_WARNING, "publish", nullptr,
                        "a subscriber stalled after messages had grown, so the queue was shortened and all "
                        "must reconnect");
}

/* Those that publish.arrays names, in the field's own order. */
static void choose_arrays(const gv_publisher *publisher, const gv_array_list *all, gv_array_list *chosen) {
    chosen->count = 0;
    for (int i = 0; i < all->count; i++)
        if (!*publisher->field_arrays ||
            g_strv_contains((const char *const *)publisher->field_arrays, all->items[i].name))
            gv_array_list_add(chosen, all->items[i]);
}

static void take(void *self, const gv_message *whole) {
    gv_publisher *publisher = self;
    gv_message reduced = *whole;
    const gv_message *message = &reduced;
    gv_array_list chosen;
    if (whole->topic == GV_TOPIC_FIELD) {
        reduced.arrays = &chosen;
        gv_probe_arrays(whole->arrays, &chosen);
        if (chosen.count > 0 && gv_pub_socket_wants(publisher->all, GV_TOPIC_PROBES))
            send_on(publisher, publisher->all, gv_topic_names[GV_TOPIC_PROBES], message);
        choose_arrays(publisher, whole->arrays, &chosen);
    }
    const char *name = gv_topic_names[message->topic];
    if (is_small(message->topic) && gv_pub_socket_wants(publisher->gauges, message->topic))
        send_on(publisher, publisher->gauges, name, message);
    if (gv_pub_socket_wants(publisher->all, message->topic))
        send_on(publisher, publisher->all, name, message);
}

static size_t gauge_message_bytes(const gv_overview *overview) {
    const gv_result *gauges = overview->results[GV_STAGE_GAUGES];
    if (!gauges)
        return SMALL_MESSAGE_BYTES;
    g_autoptr(GString) names = g_string_new(nullptr);
    gv_header_append_attributes(names, &gauges->attributes);
    return SMALL_MESSAGE_BYTES + names->len + gv_array_list_bytes(&gauges->arrays);
}

/* Until a source shows its frames, it is a guess. Programs that push frames count on every result, so theirs
 * is the longest queue. */
static size_t largest_message_bytes(const gv_overview *overview) {
    if (overview->layout)
        return overview->largest_message;
    return gv_settings_choice(overview->settings, "source.type") == GV_SOURCE_STREAM ? SMALL_MESSAGE_BYTES
                                                                                     : TYPICAL_CAMERA_BYTES;
}

static bool expect(gv_publisher *publisher, const gv_overview *overview, GError **error) {
    return gv_pub_socket_expect(publisher->all, overview->settings, largest_message_bytes(overview), error) &&
           gv_pub_socket_expect(publisher->gauges, overview->settings, gauge_message_bytes(overview), error);
}

/* The sockets are bound only now, when the first plan tells how long their queues can be. */
static bool accepts(void *self, const gv_overview *next, GError **error) {
    gv_publisher *publisher = self;
    return gv_pub_socket_listener(publisher->gauges) || expect(publisher, next, error);
}

static void configure(void *self, const gv_overview *overview) {
    gv_publisher *publisher = self;
    g_autoptr(GError) error = nullptr;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const cJSON *name = gv_settings_json(overview->settings, "publish.arrays")->child; name;
         name = name->next)
        g_strv_builder_add(names, name->valuestring);
    publisher->has_probes = gv_settings_json(overview->settings, "probes")->child != nullptr;
    g_strfreev(publisher->field_arrays);
    publisher->field_arrays = g_strv_builder_end(names);
    if (overview->layout && !expect(publisher, overview, &error))
        gv_engine_event(publisher->engine, GV_EVENT_ERROR, "publish", nullptr, "%s", error->message);
}

static void add_status(void *self, cJSON *status) {
    gv_publisher *publisher = self;
    const gv_listener *all = gv_pub_socket_listener(publisher->all);
    const gv_listener *gauges = gv_pub_socket_listener(publisher->gauges);
    gv_pub_socket_poll(publisher->all, false);
    gv_pub_socket_poll(publisher->gauges, false);
    cJSON *publish = cJSON_AddObjectToObject(status, "publish");
    cJSON_AddStringToObject(publish, "endpoint", gv_listener_endpoint(all));
    cJSON_AddStringToObject(publish, "gauges_endpoint", gv_listener_endpoint(gauges));
    cJSON_AddBoolToObject(publish, "encrypted", gv_listener_encrypted(all));
    cJSON_AddBoolToObject(publish, "gauges_encrypted", gv_listener_encrypted(gauges));
    const char *key = gv_listener_public_key(gv_listener_encrypted(all) ? all : gauges);
    if (*key)
        cJSON_AddStringToObject(publish, "server_key", key);
    cJSON_AddNumberToObject(publish, "queue", gv_pub_socket_queue(publisher->all));
    cJSON_AddNumberToObject(publish, "limit", gv_connection_limit());
    cJSON_AddNumberToObject(publish, "refused", gv_listener_refused(all) + gv_listener_refused(gauges));
    cJSON_AddNumberToObject(publish, "subscriptions",
                            gv_pub_socket_arrivals(publisher->all) +
                                gv_pub_socket_arrivals(publisher->gauges));
}

static void free_publisher(void *self) {
    gv_publisher *publisher = self;
    gv_pub_socket_free(publisher->all);
    gv_pub_socket_free(publisher->gauges);
    g_strfreev(publisher->field_arrays);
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
    publisher->all = gv_pub_socket_new("publish.endpoint", LONGEST_QUEUE);
    publisher->gauges = gv_pub_socket_new("publish.gauges_endpoint", LONGEST_GAUGE_QUEUE);
    gv_engine_add_sink(engine, &ops, publisher);
    return publisher;
}

void gv_publisher_send(gv_publisher *publisher, const char *topic, const gv_message *message) {
    send_on(publisher, publisher->all, topic, message);
}

char **gv_publisher_subscriptions(gv_publisher *publisher, const char *prefix) {
    return gv_pub_socket_subscriptions(publisher->all, prefix);
}

unsigned gv_publisher_subscription_serial(gv_publisher *publisher) {
    gv_pub_socket_poll(publisher->all, false);
    return gv_pub_socket_changes(publisher->all);
}
