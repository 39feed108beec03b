#include "lab/sample_socket.h"

#include "net/endpoint.h"
#include "net/listener.h"
#include "net/wire.h"

#include <pthread.h>
#include <stdatomic.h>

enum { QUEUE = 1000, POLL_MS = 100 };

struct gv_sample_socket {
    gv_listener *listener;
    gv_sample_socket_receiver *receiver;
    void *data;
    pthread_t thread;
    atomic_bool ending;
};

static void receive_one(gv_sample_socket *sample_socket, void *socket) {
    g_autoptr(GError) refusal = nullptr;
    g_autoptr(GPtrArray) parts = gv_wire_receive_parts(socket, ZMQ_DONTWAIT, &refusal);
    g_autoptr(cJSON) message = nullptr;
    if (parts && parts->len != 1)
        gv_error_set(&refusal, GV_ERROR_INVALID, "a message of samples is one part, of JSON");
    else if (parts)
        message = gv_json_parse(g_bytes_get_data(parts->pdata[0], nullptr), g_bytes_get_size(parts->pdata[0]),
                                &refusal);
    if (!g_error_matches(refusal, GV_ERROR, GV_ERROR_UNAVAILABLE))
        sample_socket->receiver(sample_socket->data, message, refusal);
}

static void *keep_receiving(void *data) {
    gv_sample_socket *sample_socket = data;
    pthread_setname_np(pthread_self(), "gv-samples");
    zmq_pollitem_t item = {.socket = gv_listener_socket(sample_socket->listener), .events = ZMQ_POLLIN};
    while (!sample_socket->ending)
        if (zmq_poll(&item, 1, POLL_MS) > 0)
            receive_one(sample_socket, item.socket);
    return nullptr;
}

/* By default beside the control socket, which no other daemon can have. */
static char *choose_endpoint(const gv_settings *settings, GError **error) {
    const char *chosen = gv_settings_string(settings, "load.endpoint");
    if (*chosen)
        return g_strdup(chosen);
    const char *control = gv_settings_string(settings, "control.endpoint");
    g_autofree char *beside = g_str_has_prefix(control, "ipc://")
                                  ? g_strdup(control)
                                  : gv_endpoint_default(gv_settings_string(settings, "instance"), error);
    return beside ? g_strconcat(beside, ".load", nullptr) : nullptr;
}

gv_sample_socket *gv_sample_socket_new(const gv_settings *settings, gv_sample_socket_receiver *receiver,
                                       void *data, GError **error) {
    g_autofree char *endpoint = choose_endpoint(settings, error);
    gv_listener_options options = {.key = "load.endpoint",
                                   .endpoint = endpoint,
                                   .type = ZMQ_PULL,
                                   .queue = QUEUE,
                                   .max_part = GV_JSON_MAX_BYTES};
    gv_listener *listener = endpoint ? gv_listener_new(settings, &options, error) : nullptr;
    if (!listener)
        return nullptr;
    gv_sample_socket *sample_socket = g_new(gv_sample_socket, 1);
    *sample_socket = (gv_sample_socket){.listener = listener, .receiver = receiver, .data = data};
    if (pthread_create(&sample_socket->thread, nullptr, keep_receiving, sample_socket) == 0)
        return sample_socket;
    gv_error_set(error, GV_ERROR_MEMORY, "cannot start the thread that receives samples");
    gv_listener_free(listener);
    g_free(sample_socket);
    return nullptr;
}

void gv_sample_socket_free(gv_sample_socket *sample_socket) {
    if (!sample_socket)
        return;
    sample_socket->ending = true;
    pthread_join(sample_socket->thread, nullptr);
    gv_listener_free(sample_socket->listener);
    g_free(sample_socket);
}

const char *gv_sample_socket_endpoint(const gv_sample_socket *sample_socket) {
    return gv_listener_endpoint(sample_socket->listener);
}
