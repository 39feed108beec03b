#include "schema/doorman.h"

#include "schema/keys.h"
#include "schema/wire.h"

#include <pthread.h>
#include <string.h>

/* The parts of a request, from ZeroMQ's RFC 27. */
enum { ZAP_VERSION, ZAP_ID, ZAP_DOMAIN, ZAP_ADDRESS, ZAP_IDENTITY, ZAP_MECHANISM, ZAP_KEY, ZAP_PARTS };

struct gv_doorman {
    void *socket;
    cJSON *keys;
    pthread_t thread;
};

static bool admits(const gv_doorman *doorman, const GPtrArray *request) {
    char text[GV_KEY_TEXT + 1];
    if (request->len != ZAP_PARTS || g_bytes_get_size(request->pdata[ZAP_KEY]) != GV_KEY_BYTES)
        return false;
    zmq_z85_encode(text, g_bytes_get_data(request->pdata[ZAP_KEY], nullptr), GV_KEY_BYTES);
    for (const cJSON *key = doorman->keys->child; key; key = key->next)
        if (strcmp(key->valuestring, text) == 0)
            return true;
    return false;
}

static void answer(const gv_doorman *doorman, const GPtrArray *request) {
    size_t id_length = 0;
    const void *id = request->len > ZAP_ID ? g_bytes_get_data(request->pdata[ZAP_ID], &id_length) : "";
    zmq_send(doorman->socket, "1.0", 3, ZMQ_SNDMORE);
    zmq_send(doorman->socket, id, id_length, ZMQ_SNDMORE);
    zmq_send(doorman->socket, admits(doorman, request) ? "200" : "400", 3, ZMQ_SNDMORE);
    /* No status text, user or metadata. */
    zmq_send(doorman->socket, "", 0, ZMQ_SNDMORE);
    zmq_send(doorman->socket, "", 0, ZMQ_SNDMORE);
    zmq_send(doorman->socket, "", 0, 0);
}

static void *serve(void *data) {
    gv_doorman *doorman = data;
    for (bool open = true; open;) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(GPtrArray) request = gv_wire_receive_parts(doorman->socket, 0, &error);
        if (request)
            answer(doorman, request);
        else
            open = error->code == GV_ERROR_UNAVAILABLE;
    }
    zmq_close(doorman->socket);
    return nullptr;
}

gv_doorman *gv_doorman_new(void *context, const cJSON *keys, GError **error) {
    gv_doorman *doorman = g_new0(gv_doorman, 1);
    doorman->keys = cJSON_Duplicate(keys, true);
    doorman->socket = zmq_socket(context, ZMQ_REP);
    if (doorman->socket && zmq_bind(doorman->socket, "inproc://zeromq.zap.01") == 0 &&
        pthread_create(&doorman->thread, nullptr, serve, doorman) == 0)
        return doorman;
    gv_error_set(error, GV_ERROR_IO, "cannot start checking keys: %s", zmq_strerror(zmq_errno()));
    zmq_close(doorman->socket);
    cJSON_Delete(doorman->keys);
    g_free(doorman);
    return nullptr;
}

void gv_doorman_free(gv_doorman *doorman) {
    if (!doorman)
        return;
    pthread_join(doorman->thread, nullptr);
    cJSON_Delete(doorman->keys);
    g_free(doorman);
}
