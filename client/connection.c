#include "connection.h"

#include "base/clock.h"
#include "net/endpoint.h"
#include "subcommand.h"

#include <math.h>

enum { POLL_SLICE_MS = 100, KEEPALIVE_IDLE_S = 5, KEEPALIVE_PROBES = 10 };

struct gv_connection {
    const gv_target *target;
    void *context;
    void *control; /* NULL before the first request, and after one that went unanswered */
    unsigned attempts;
};

gv_connection *gv_connection_new(const gv_target *target) {
    gv_connection *connection = g_new0(gv_connection, 1);
    connection->target = target;
    connection->context = zmq_ctx_new();
    zmq_ctx_set(connection->context, ZMQ_BLOCKY, 0);
    return connection;
}

void gv_connection_free(gv_connection *connection) {
    if (!connection)
        return;
    g_clear_pointer(&connection->control, zmq_close);
    zmq_ctx_term(connection->context);
    g_free(connection);
}

void gv_connection_reset(gv_connection *connection) {
    g_clear_pointer(&connection->control, zmq_close);
}

cJSON *gv_request_new(const char *command) {
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "cmd", command);
    return request;
}

static void set_option(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

static bool connect_socket(const gv_connection *connection, void *socket, const char *endpoint,
                           const char *server_key, GError **error) {
    if (server_key && !gv_target_encrypt(connection->target, socket, server_key, error))
        return false;
    set_option(socket, ZMQ_IPV6, strchr(endpoint, '[') != nullptr);
    set_option(socket, ZMQ_TCP_KEEPALIVE, 1);
    set_option(socket, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_IDLE_S);
    set_option(socket, ZMQ_TCP_KEEPALIVE_INTVL, 1);
    set_option(socket, ZMQ_TCP_KEEPALIVE_CNT, KEEPALIVE_PROBES);
    if (zmq_connect(socket, endpoint) != 0)
        return gv_fail(error, GV_ERROR_INVALID, "%s is not an endpoint that can be used: %s", endpoint,
                       zmq_strerror(zmq_errno()));
    return true;
}

/* Gives up early on an interrupt, if those are being caught, and on news from the monitor, which may be NULL.
 */
static bool wait_for(void *socket, short event, void *monitor, double seconds) {
    int64_t deadline = gv_clock_steady() + llround(seconds * 1e9);
    zmq_pollitem_t items[] = {{.socket = socket, .events = event}, {.socket = monitor, .events = ZMQ_POLLIN}};
    for (int64_t left; (left = deadline - gv_clock_steady()) > 0;) {
        if (zmq_poll(items, monitor ? 2 : 1, MIN(POLL_SLICE_MS, left / 1000000 + 1)) > 0)
            return items[0].revents != 0;
        if (gv_interrupted())
            break;
    }
    return false;
}

/* The kinds of handshake failure that the monitor has seen, as ZMQ_EVENT flags. */
static unsigned handshake_failures(void *monitor) {
    unsigned seen = 0;
    uint16_t event;
    while (zmq_recv(monitor, &event, sizeof event, ZMQ_DONTWAIT) >= 0) {
        seen |= event;
        zmq_recv(monitor, &event, 0, 0); /* the address */
    }
    return seen;
}

static bool fail_to_connect(const gv_target *target, unsigned failures, GError **error) {
    if (failures & ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
        return gv_fail(
            error, GV_ERROR_DENIED,
            "the daemon at %s does not admit your key.\nAdd the public key that `gvctl keygen%s` prints "
            "to its security.clients.",
            target->endpoint, target->key_file ? " --show" : "");
    if (failures && g_str_has_prefix(target->endpoint, "tcp://"))
        return gv_fail(error, GV_ERROR_DENIED, "the handshake with %s failed.\n%s", target->endpoint,
                       target->server_key
                           ? "Check that --server-key is that daemon's public key, and that it encrypts."
                           : "If that daemon encrypts, give its public key with --server-key.");
    g_autofree char *advice = gv_target_advice(target);
    return gv_fail(error, GV_ERROR_UNAVAILABLE, "no daemon answers at %s within %g s.\n%s", target->endpoint,
                   target->connect_timeout, advice);
}

/* With ZMQ_IMMEDIATE a socket is writable only once a daemon has shaken hands. That tells an absent daemon
 * from a slow one, and keeps a request that we gave up on from reaching a daemon that starts later. */
static bool open_control(gv_connection *connection, GError **error) {
    const gv_target *target = connection->target;
    void *socket = zmq_socket(connection->context, ZMQ_REQ);
    void *monitor = zmq_socket(connection->context, ZMQ_PAIR);
    g_autofree char *watch = g_strdup_printf("inproc://handshake%u", connection->attempts++);
    set_option(socket, ZMQ_IMMEDIATE, 1);
    set_option(monitor, ZMQ_RCVHWM, 0);
    zmq_socket_monitor(socket, watch,
                       ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                           ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
    zmq_connect(monitor, watch);
    bool open = connect_socket(connection, socket, target->endpoint, target->server_key, error) &&
                (wait_for(socket, ZMQ_POLLOUT, monitor, target->connect_timeout) ||
                 fail_to_connect(target, handshake_failures(monitor), error));
    zmq_socket_monitor(socket, nullptr, 0);
    zmq_close(monitor);
    if (open)
        connection->control = socket;
    else
        zmq_close(socket);
    return open;
}

gv_wire_message *gv_connection_exchange(gv_connection *connection, cJSON *request,
                                        const gv_array_list *arrays, GError **error) {
    g_autoptr(cJSON) owned = request;
    const gv_target *target = connection->target;
    if (connection->control && zmq_poll(&(zmq_pollitem_t){connection->control, 0, ZMQ_POLLOUT, 0}, 1, 0) <= 0)
        g_clear_pointer(&connection->control, zmq_close);
    if (!connection->control && !open_control(connection, error))
        return nullptr;
    set_option(connection->control, ZMQ_SNDTIMEO, (int)(target->connect_timeout * 1000));
    if (!gv_wire_send(connection->control, nullptr, owned, arrays, error))
        return nullptr;
    if (!wait_for(connection->control, ZMQ_POLLIN, nullptr, target->timeout)) {
        g_clear_pointer(&connection->control, zmq_close);
        gv_error_set(error, GV_ERROR_UNAVAILABLE,
                     "the daemon at %s did not reply within %g s, and may still carry out the request.\n"
                     "Look at its log (journalctl -u gpuvisiond), or wait longer with --timeout.",
                     target->endpoint, target->timeout);
        return nullptr;
    }
    g_autoptr(gv_wire_message) reply = gv_wire_receive(connection->control, 0, false, error);
    return reply && gv_wire_check_reply(reply->header, error) ? g_steal_pointer(&reply) : nullptr;
}

cJSON *gv_connection_ask(gv_connection *connection, cJSON *request, GError **error) {
    g_autoptr(gv_wire_message) reply = gv_connection_exchange(connection, request, nullptr, error);
    return reply ? g_steal_pointer(&reply->header) : nullptr;
}

static void *open_socket(gv_connection *connection, int type, const char *endpoint, const char *server_key,
                         int queue, GError **error) {
    g_autofree char *reachable = gv_endpoint_reach(endpoint, connection->target->endpoint);
    if (gv_endpoint_is_local(reachable) && !gv_endpoint_is_local(connection->target->endpoint)) {
        gv_error_set(error, GV_ERROR_UNAVAILABLE,
                     "the daemon offers %s only on its own machine. To share results, set its publish.share.",
                     endpoint);
        return nullptr;
    }
    void *socket = zmq_socket(connection->context, type);
    set_option(socket, ZMQ_RCVHWM, queue);
    if (!connect_socket(connection, socket, reachable, server_key, error))
        g_clear_pointer(&socket, zmq_close);
    return socket;
}

/* Queues in messages: images are large, while gauges come in thousands a second. */
enum { SHORT_QUEUE = 8, DEEP_QUEUE = 50000 };

static bool fit_gauges_socket(const char *const *topics) {
    static const char *const carried[] = {"gauges", "event", "status", nullptr};
    for (; *topics; topics++)
        if (!g_strv_contains(carried, *topics))
            return false;
    return true;
}

void *gv_connection_subscribe(gv_connection *connection, const char *const *topics, GError **error) {
    g_autoptr(cJSON) status = gv_connection_ask(connection, gv_request_new("status"), error);
    if (!status)
        return nullptr;
    bool deep = fit_gauges_socket(topics);
    const char *endpoint = gv_json_string(status, deep ? "publish.gauges_endpoint" : "publish.endpoint", "");
    const char *key = cJSON_IsTrue(gv_json_at(status, "publish.encrypted"))
                          ? gv_json_string(status, "publish.server_key", connection->target->server_key)
                          : nullptr;
    void *socket = open_socket(connection, ZMQ_SUB, endpoint, key, deep ? DEEP_QUEUE : SHORT_QUEUE, error);
    for (; socket && *topics; topics++)
        zmq_setsockopt(socket, ZMQ_SUBSCRIBE, *topics, strlen(*topics));
    return socket;
}
