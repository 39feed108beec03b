#include "view/viewers.h"

#include "base/clock.h"
#include "feed.h"

#include <pthread.h>

enum { MOST_VIEWERS = 8, SWEEP_US = 200000 };

constexpr int64_t WAIT_NS = 100000000;
constexpr int64_t EXPIRY_NS = 3000000000;

typedef struct {
    char *id; /* NULL for a free place */
    char *topic;
    gv_connection *connection;
    gv_feed *feed;
    bool busy; /* a thread is pulling, and owns the three members above */
    int64_t pulled;
} viewer;

struct gv_viewers {
    const gv_target *target;
    pthread_t sweeper;
    pthread_mutex_t lock;
    viewer places[MOST_VIEWERS];
};

static void vacate(viewer *place) {
    g_clear_pointer(&place->feed, gv_feed_free);
    g_clear_pointer(&place->connection, gv_connection_free);
    g_clear_pointer(&place->topic, g_free);
    g_clear_pointer(&place->id, g_free);
}

static void *expire_viewers(void *data) {
    gv_viewers *viewers = data;
    for (;;) {
        g_usleep(SWEEP_US);
        pthread_mutex_lock(&viewers->lock);
        for (viewer *place = viewers->places; place < viewers->places + MOST_VIEWERS; place++)
            if (!place->busy && gv_clock_steady() - place->pulled > EXPIRY_NS)
                vacate(place);
        pthread_mutex_unlock(&viewers->lock);
    }
    return nullptr;
}

gv_viewers *gv_viewers_new(const gv_target *target) {
    gv_viewers *viewers = g_new0(gv_viewers, 1);
    viewers->target = target;
    pthread_mutex_init(&viewers->lock, nullptr);
    if (pthread_create(&viewers->sweeper, nullptr, expire_viewers, viewers) != 0)
        g_error("no thread could be started");
    return viewers;
}

static viewer *find(gv_viewers *viewers, const char *id) {
    for (viewer *place = viewers->places; place < viewers->places + MOST_VIEWERS; place++)
        if (g_strcmp0(place->id, id) == 0)
            return place;
    return nullptr;
}

static viewer *claim(gv_viewers *viewers, const char *id) {
    pthread_mutex_lock(&viewers->lock);
    viewer *place = find(viewers, id);
    if (!place && (place = find(viewers, nullptr)))
        place->id = g_strdup(id);
    if (place && place->busy)
        place = nullptr;
    if (place)
        place->busy = true;
    pthread_mutex_unlock(&viewers->lock);
    return place;
}

static void release(gv_viewers *viewers, viewer *place) {
    pthread_mutex_lock(&viewers->lock);
    place->busy = false;
    place->pulled = gv_clock_steady();
    pthread_mutex_unlock(&viewers->lock);
}

static void follow(const gv_viewers *viewers, viewer *place, const char *topic) {
    if (!place->feed) {
        place->connection = gv_connection_new(viewers->target);
        place->feed = gv_feed_new(place->connection, (const char *[]){topic, nullptr});
    } else if (!g_str_equal(place->topic, topic)) {
        gv_feed_replace(place->feed, place->topic, topic);
    }
    g_free(place->topic);
    place->topic = g_strdup(topic);
}

/* Reads until the queue is empty, so that what a slow page has missed is skipped. A field waits for the next
 * image, which halves the page's requests and repaints. */
static bool gather(gv_feed *feed, gv_wire_message *newest[2], GError **error) {
    int64_t deadline = gv_clock_steady() + WAIT_NS;
    do {
        g_autoptr(gv_wire_message) message = nullptr;
        if (!gv_feed_next(feed, &message, error))
            return false;
        if (!message || g_str_equal(message->topic, "status"))
            continue;
        gv_wire_message **kept = &newest[g_str_equal(gv_json_string(message->header, "part", ""), "field")];
        g_clear_pointer(kept, gv_wire_message_free);
        *kept = g_steal_pointer(&message);
    } while (gv_clock_steady() < deadline && (gv_feed_ready(feed) || !newest[0]));
    return true;
}

static void add_parts(GPtrArray *parts, const gv_wire_message *message) {
    char *header = gv_json_print(message->header);
    g_ptr_array_add(parts, g_bytes_new_take(header, strlen(header)));
    for (guint i = 0; i < message->parts->len; i++)
        g_ptr_array_add(parts, g_bytes_ref(message->parts->pdata[i]));
}

GPtrArray *gv_viewers_pull(gv_viewers *viewers, const char *id, const char *topic, GError **error) {
    viewer *place = claim(viewers, id);
    if (!place) {
        gv_error_set(error, GV_ERROR_LIMIT, "more than %d pages are open: close one", MOST_VIEWERS);
        return nullptr;
    }
    follow(viewers, place, topic);
    gv_wire_message *newest[2] = {};
    bool reached = gather(place->feed, newest, error);
    release(viewers, place);

    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(newest); i++) {
        g_autoptr(gv_wire_message) message = newest[i];
        if (message)
            add_parts(parts, message);
    }
    return reached ? g_steal_pointer(&parts) : nullptr;
}
