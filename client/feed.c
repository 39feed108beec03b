#include "feed.h"

#include "base/clock.h"

enum { MOMENT_MS = 20 };

/* Status comes once a second. */
constexpr int64_t SILENCE_NS = 3000000000;

struct gv_feed {
    gv_connection *connection;
    char **topics;
    void *socket;
    int64_t heard; /* when the last message came, or the socket was made */
    int silences;  /* subscriptions in a row that brought nothing */
};

gv_feed *gv_feed_new(gv_connection *connection, const char *const *topics) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)topics);
    if (!g_strv_contains(topics, "status"))
        g_strv_builder_add(all, "status");
    gv_feed *feed = g_new0(gv_feed, 1);
    feed->connection = connection;
    feed->topics = g_strv_builder_end(all);
    return feed;
}

void gv_feed_free(gv_feed *feed) {
    g_clear_pointer(&feed->socket, zmq_close);
    g_strfreev(feed->topics);
    g_free(feed);
}

void gv_feed_replace(gv_feed *feed, const char *old_topic, const char *new_topic) {
    for (char **topic = feed->topics; *topic; topic++) {
        if (!g_str_equal(*topic, old_topic))
            continue;
        if (feed->socket) {
            zmq_setsockopt(feed->socket, ZMQ_UNSUBSCRIBE, old_topic, strlen(old_topic));
            zmq_setsockopt(feed->socket, ZMQ_SUBSCRIBE, new_topic, strlen(new_topic));
        }
        g_free(*topic);
        *topic = g_strdup(new_topic);
        return;
    }
}

static bool subscribe(gv_feed *feed, GError **error) {
    feed->socket = gv_connection_subscribe(feed->connection, (const char *const *)feed->topics, error);
    feed->heard = gv_clock_steady();
    if (!feed->socket) {
        feed->silences = 0;
        return false;
    }
    if (feed->silences < 3)
        return true;
    feed->silences = 0;
    return gv_fail(
        error, GV_ERROR_UNAVAILABLE,
        "the daemon answers requests, but none of its results arrive.\nCheck that no firewall blocks "
        "its publish ports, and that its security.clients lists your key.");
}

bool gv_feed_next(gv_feed *feed, gv_wire_message **message, GError **error) {
    *message = nullptr;
    if (!feed->socket && !subscribe(feed, error))
        return false;
    int ready = zmq_poll(&(zmq_pollitem_t){.socket = feed->socket, .events = ZMQ_POLLIN}, 1, MOMENT_MS);
    if (ready > 0) {
        feed->heard = gv_clock_steady();
        feed->silences = 0;
        *message = gv_wire_receive(feed->socket, 0, true, error);
        return *message != nullptr;
    }
    if (ready == 0 && gv_clock_steady() - feed->heard > SILENCE_NS) {
        g_clear_pointer(&feed->socket, zmq_close);
        gv_connection_reset(feed->connection);
        feed->silences++;
    }
    return true;
}

bool gv_feed_ready(gv_feed *feed) {
    return feed->socket &&
           zmq_poll(&(zmq_pollitem_t){.socket = feed->socket, .events = ZMQ_POLLIN}, 1, 0) > 0;
}
