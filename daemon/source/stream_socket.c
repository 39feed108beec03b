#include "source/stream_socket.h"

#include "base/image.h"
#include "net/endpoint.h"
#include "net/keys.h"
#include "net/listener.h"
#include "net/wire.h"

#include <errno.h>
#include <string.h>

enum { QUEUED_MESSAGES = 4, MOMENT_MS = 50 };
constexpr int64_t max_part = (int64_t)GV_IMAGE_MAX_PIXELS * sizeof(double);

struct gv_stream_socket {
    gv_listener *listener; /* or else */
    void *context;
    void *socket;
    char *endpoint;
};

static char *default_endpoint(const gv_settings *settings, GError **error) {
    g_autofree char *folder = gv_runtime_folder(gv_settings_string(settings, "instance"), error);
    return folder ? g_strconcat("ipc://", folder, "/stream.sock", nullptr) : nullptr;
}

static bool listen_for_frames(gv_stream_socket *self, const gv_source_params *params, GError **error) {
    g_autofree char *endpoint = params->stream.endpoint[0] ? g_strdup(params->stream.endpoint)
                                                           : default_endpoint(params->settings, error);
    gv_listener_options options = {.key = "source.endpoint",
                                   .endpoint = endpoint,
                                   .type = ZMQ_PULL,
                                   .queue = QUEUED_MESSAGES,
                                   .max_part = max_part};
    self->listener = endpoint ? gv_listener_new(params->settings, &options, error) : nullptr;
    if (!self->listener)
        return false;
    self->socket = gv_listener_socket(self->listener);
    self->endpoint = g_strdup(gv_listener_endpoint(self->listener));
    return true;
}

static bool set_option(void *socket, int option, int value) {
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

/* The daemon's own key pair, if it has one, is what an upstream daemon may list as a client. */
static bool use_keys(void *socket, const gv_source_params *params, GError **error) {
    const char *key_file = gv_settings_string(params->settings, "security.key_file");
    gv_keys keys;
    bool used =
        (!key_file[0] || gv_keys_load(&keys, key_file, error)) &&
        gv_keys_use_as_client(socket, key_file[0] ? &keys : nullptr, params->stream.upstream_key, error);
    explicit_bzero(&keys, sizeof keys);
    return used;
}

static bool subscribe(gv_stream_socket *self, const gv_source_params *params, GError **error) {
    self->context = zmq_ctx_new();
    void *socket = self->socket = zmq_socket(self->context, ZMQ_SUB);
    self->endpoint = g_strdup(params->stream.upstream);
    if (socket && params->stream.upstream_key[0] && !use_keys(socket, params, error))
        return false;
    /* Keep-alive probes notice an upstream host that has restarted, which a mere listener never would. */
    return (socket && set_option(socket, ZMQ_LINGER, 0) && set_option(socket, ZMQ_RCVHWM, QUEUED_MESSAGES) &&
            set_option(socket, ZMQ_TCP_KEEPALIVE, 1) && set_option(socket, ZMQ_TCP_KEEPALIVE_IDLE, 5) &&
            set_option(socket, ZMQ_TCP_KEEPALIVE_INTVL, 2) &&
            set_option(socket, ZMQ_IPV6, strchr(params->stream.upstream, '[') != nullptr) &&
            zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &max_part, sizeof max_part) == 0 &&
            zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "frame", strlen("frame")) == 0 &&
            zmq_connect(socket, params->stream.upstream) == 0) ||
           gv_fail(error, GV_ERROR_INVALID, "source.upstream: cannot subscribe to %s: %s",
                   params->stream.upstream, zmq_strerror(zmq_errno()));
}

gv_stream_socket *gv_stream_socket_new(const gv_source_params *params, GError **error) {
    gv_stream_socket *self = g_new0(gv_stream_socket, 1);
    if (!(params->stream.upstream[0] ? subscribe(self, params, error)
                                     : listen_for_frames(self, params, error))) {
        gv_stream_socket_free(self);
        return nullptr;
    }
    set_option(self->socket, ZMQ_RCVTIMEO, MOMENT_MS);
    return self;
}

void gv_stream_socket_free(gv_stream_socket *socket) {
    if (!socket)
        return;
    gv_listener_free(socket->listener);
    if (socket->context && socket->socket)
        zmq_close(socket->socket);
    while (socket->context && zmq_ctx_term(socket->context) != 0 && zmq_errno() == EINTR)
        continue;
    g_free(socket->endpoint);
    g_free(socket);
}

const char *gv_stream_socket_endpoint(const gv_stream_socket *socket) {
    return socket->endpoint;
}

GPtrArray *gv_stream_socket_receive(gv_stream_socket *socket) {
    return gv_wire_receive_parts(socket->socket, 0, nullptr);
}
