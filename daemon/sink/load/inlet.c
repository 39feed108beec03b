#include "sink/load/inlet.h"

#include "schema/endpoint.h"
#include "schema/listener.h"
#include "schema/wire.h"

#include <pthread.h>
#include <stdatomic.h>

enum { QUEUE = 1000, POLL_MS = 100 };

struct gv_inlet {
    gv_listener *listener;
    gv_inlet_receiver *receiver;
    void *data;
    pthread_t thread;
    atomic_bool ending;
};

static void receive_one(gv_inlet *inlet, void *socket) {
    g_autoptr(GError) refusal = nullptr;
    g_autoptr(GPtrArray) parts = gv_wire_receive_parts(socket, ZMQ_DONTWAIT, &refusal);
    g_autoptr(cJSON) message = nullptr;
    if (parts && parts->len != 1)
        gv_error_set(&refusal, GV_ERROR_INVALID, "a message of samples is one part, of JSON");
    else if (parts)
        message = gv_json_parse(g_bytes_get_data(parts->pdata[0], nullptr), g_bytes_get_size(parts->pdata[0]),
                                &refusal);
    if (!g_error_matches(refusal, GV_ERROR, GV_ERROR_UNAVAILABLE))
        inlet->receiver(inlet->data, message, refusal);
}

static void *keep_receiving(void *data) {
    gv_inlet *inlet = data;
    pthread_setname_np(pthread_self(), "gv-samples");
    zmq_pollitem_t item = {.socket = gv_listener_socket(inlet->listener), .events = ZMQ_POLLIN};
    while (!inlet->ending)
        if (zmq_poll(&item, 1, POLL_MS) > 0)
            receive_one(inlet, item.socket);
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

gv_inlet *gv_inlet_new(const gv_settings *settings, gv_inlet_receiver *receiver, void *data, GError **error) {
    g_autofree char *endpoint = choose_endpoint(settings, error);
    gv_listener_options options = {.key = "load.endpoint",
                                   .endpoint = endpoint,
                                   .type = ZMQ_PULL,
                                   .queue = QUEUE,
                                   .max_part = GV_JSON_MAX_BYTES};
    gv_listener *listener = endpoint ? gv_listener_new(settings, &options, error) : nullptr;
    if (!listener)
        return nullptr;
    gv_inlet *inlet = g_new(gv_inlet, 1);
    *inlet = (gv_inlet){.listener = listener, .receiver = receiver, .data = data};
    if (pthread_create(&inlet->thread, nullptr, keep_receiving, inlet) == 0)
        return inlet;
    gv_error_set(error, GV_ERROR_MEMORY, "cannot start the thread that receives samples");
    gv_listener_free(listener);
    g_free(inlet);
    return nullptr;
}

void gv_inlet_free(gv_inlet *inlet) {
    if (!inlet)
        return;
    inlet->ending = true;
    pthread_join(inlet->thread, nullptr);
    gv_listener_free(inlet->listener);
    g_free(inlet);
}

const char *gv_inlet_endpoint(const gv_inlet *inlet) {
    return gv_listener_endpoint(inlet->listener);
}
