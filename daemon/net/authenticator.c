#include "net/authenticator.h"

#include "net/keys.h"
#include "net/wire.h"

#include <pthread.h>
#include <string.h>

/* The parts of a request, from ZeroMQ's RFC 27. */
enum { ZAP_VERSION, ZAP_ID, ZAP_DOMAIN, ZAP_ADDRESS, ZAP_IDENTITY, ZAP_MECHANISM, ZAP_KEY, ZAP_PARTS };

struct gv_authenticator {
    void *socket;
    cJSON *keys;
    pthread_t thread;
};

static bool admits(const gv_authenticator *authenticator, const GPtrArray *request) {
    char text[GV_KEY_TEXT + 1];
    if (request->len != ZAP_PARTS || g_bytes_get_size(request->pdata[ZAP_KEY]) != GV_KEY_BYTES)
        return false;
    zmq_z85_encode(text, g_bytes_get_data(request->pdata[ZAP_KEY], nullptr), GV_KEY_BYTES);
    for (const cJSON *key = authenticator->keys->child; key; key = key->next)
        if (strcmp(key->valuestring, text) == 0)
            return true;
    return false;
}

static void answer(const gv_authenticator *authenticator, const GPtrArray *request) {
    size_t id_length = 0;
    const void *id = request->len > ZAP_ID ? g_bytes_get_data(request->pdata[ZAP_ID], &id_length) : "";
    zmq_send(authenticator->socket, "1.0", 3, ZMQ_SNDMORE);
    zmq_send(authenticator->socket, id, id_length, ZMQ_SNDMORE);
    zmq_send(authenticator->socket, admits(authenticator, request) ? "200" : "400", 3, ZMQ_SNDMORE);
    /* No status text, user or metadata. */
    zmq_send(authenticator->socket, "", 0, ZMQ_SNDMORE);
    zmq_send(authenticator->socket, "", 0, ZMQ_SNDMORE);
    zmq_send(authenticator->socket, "", 0, 0);
}

static void *serve(void *data) {
    gv_authenticator *authenticator = data;
    for (bool open = true; open;) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(GPtrArray) request = gv_wire_receive_parts(authenticator->socket, 0, &error);
        if (request)
            answer(authenticator, request);
        else
            open = error->code == GV_ERROR_UNAVAILABLE;
    }
    zmq_close(authenticator->socket);
    return nullptr;
}

gv_authenticator *gv_authenticator_new(void *context, const cJSON *keys, GError **error) {
    gv_authenticator *authenticator = g_new0(gv_authenticator, 1);
    authenticator->keys = cJSON_Duplicate(keys, true);
    authenticator->socket = zmq_socket(context, ZMQ_REP);
    if (authenticator->socket && zmq_bind(authenticator->socket, "inproc://zeromq.zap.01") == 0 &&
        pthread_create(&authenticator->thread, nullptr, serve, authenticator) == 0)
        return authenticator;
    gv_error_set(error, GV_ERROR_IO, "cannot start checking keys: %s", zmq_strerror(zmq_errno()));
    zmq_close(authenticator->socket);
    cJSON_Delete(authenticator->keys);
    g_free(authenticator);
    return nullptr;
}

void gv_authenticator_free(gv_authenticator *authenticator) {
    if (!authenticator)
        return;
    pthread_join(authenticator->thread, nullptr);
    cJSON_Delete(authenticator->keys);
    g_free(authenticator);
}
