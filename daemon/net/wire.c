#include "net/wire.h"

#include "net/header.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* The envelope of a request that came through proxies, the topic and the header. */
enum { MAX_PARTS = GV_ARRAY_LIST_MAX + 16 };

void gv_wire_message_free(gv_wire_message *message) {
    if (!message)
        return;
    g_free(message->topic);
    cJSON_Delete(message->header);
    g_ptr_array_unref(message->parts);
    g_free(message);
}

static void free_part(void *part) {
    zmq_msg_close(part);
    g_free(part);
}

static GBytes *receive_part(void *socket, int flags, bool *more, GError **error) {
    zmq_msg_t *part = g_new(zmq_msg_t, 1);
    zmq_msg_init(part);
    if (zmq_msg_recv(part, socket, flags) < 0) {
        int cause = zmq_errno();
        gv_error_set(error, cause == EAGAIN || cause == EINTR ? GV_ERROR_UNAVAILABLE : GV_ERROR_IO,
                     "no message came: %s", zmq_strerror(cause));
        free_part(part);
        return nullptr;
    }
    *more = zmq_msg_more(part);
    return g_bytes_new_with_free_func(zmq_msg_data(part), zmq_msg_size(part), free_part, part);
}

GPtrArray *gv_wire_receive_parts(void *socket, int flags, GError **error) {
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    size_t count = 0;
    for (bool more = true; more;) {
        GBytes *part = receive_part(socket, flags, &more, error);
        if (!part)
            return nullptr;
        if (++count <= MAX_PARTS)
            g_ptr_array_add(parts, part);
        else
            g_bytes_unref(part);
    }
    return g_steal_pointer(&parts);
}

/* Hand-written senders spell one-byte types with '<' too. */
static bool read_dtype(const char *name, gv_dtype *dtype) {
    bool one_byte = strlen(name) == 3 && name[0] == '<' && name[2] == '1';
    return gv_dtype_parse(one_byte ? (char[]){'|', name[1], '1', '\0'} : name, dtype);
}

static bool read_shape(const cJSON *shape, gv_array *array, double *elements) {
    double sides[GV_ARRAY_MAX_RANK];
    array->rank = cJSON_GetArraySize(shape);
    if (array->rank > GV_ARRAY_MAX_RANK || !gv_json_numbers(shape, array->rank, sides))
        return false;
    *elements = 1;
    for (int i = 0; i < array->rank; i++) {
        if (sides[i] < 0 || sides[i] > G_MAXINT || sides[i] != floor(sides[i]))
            return false;
        array->shape[i] = (size_t)sides[i];
        *elements *= sides[i];
    }
    return true;
}

static bool read_array(gv_wire_message *message, const cJSON *entry, GBytes *part, GError **error) {
    gv_array array = {.name = gv_json_string(entry, "name", nullptr),
                      .unit = gv_json_string(entry, "unit", "")};
    const char *dtype = gv_json_string(entry, "dtype", "");
    double elements = 0;
    size_t bytes = 0;
    if (!array.name)
        return gv_fail(error, GV_ERROR_INVALID, "an array has no name");
    if (!read_dtype(dtype, &array.dtype))
        return gv_fail(error, GV_ERROR_INVALID,
                       "array %s: \"%s\" is not a little-endian number type such as <u2", array.name, dtype);
    if (!read_shape(gv_json_at(entry, "shape"), &array, &elements))
        return gv_fail(error, GV_ERROR_INVALID, "array %s: the shape must be up to %d whole numbers",
                       array.name, GV_ARRAY_MAX_RANK);
    array.data = g_bytes_get_data(part, &bytes);
    double wanted = elements * (double)gv_dtype_size(array.dtype);
    if (wanted != (double)bytes)
        return gv_fail(error, GV_ERROR_INVALID, "array %s: its shape and type make %.0f bytes, but %zu came",
                       array.name, wanted, bytes);
    /* Small parts lie anywhere in ZeroMQ's read buffer. */
    bool aligned = (uintptr_t)array.data % gv_dtype_size(array.dtype) == 0;
    GBytes *kept = aligned ? g_bytes_ref(part) : g_bytes_new(array.data, bytes);
    g_ptr_array_add(message->parts, kept);
    array.data = g_bytes_get_data(kept, nullptr);
    gv_array_list_add(&message->arrays, array);
    return true;
}

static bool read_arrays(gv_wire_message *message, GPtrArray *parts, unsigned first, GError **error) {
    const cJSON *list = gv_json_at(message->header, "arrays");
    unsigned count = parts->len - first;
    if (count > GV_ARRAY_LIST_MAX)
        return gv_fail(error, GV_ERROR_LIMIT, "a message may carry %d arrays at most", GV_ARRAY_LIST_MAX);
    if ((list && !cJSON_IsArray(list)) || (unsigned)cJSON_GetArraySize(list) != count)
        return gv_fail(error, GV_ERROR_INVALID, "the header lists %d arrays, but %u parts follow it",
                       cJSON_GetArraySize(list), count);
    for (const cJSON *entry = list ? list->child : nullptr; entry; entry = entry->next)
        if (!read_array(message, entry, parts->pdata[first++], error))
            return false;
    return true;
}

gv_wire_message *gv_wire_parse(GPtrArray *parts, unsigned first, bool has_topic, GError **error) {
    if (parts->len <= first + has_topic) {
        gv_error_set(error, GV_ERROR_INVALID, "the message has no JSON header");
        return nullptr;
    }
    g_autoptr(gv_wire_message) message = g_new0(gv_wire_message, 1);
    message->parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    size_t length = 0;
    if (has_topic) {
        const char *topic = g_bytes_get_data(parts->pdata[first++], &length);
        message->topic = g_utf8_make_valid(length ? topic : "", (gssize)MIN(length, 256));
    }
    const char *text = g_bytes_get_data(parts->pdata[first], &length);
    message->header = gv_json_parse(text, length, error);
    if (!message->header)
        return nullptr;
    if (!cJSON_IsObject(message->header)) {
        gv_error_set(error, GV_ERROR_INVALID, "the JSON must be an object");
        return nullptr;
    }
    return read_arrays(message, parts, first + 1, error) ? g_steal_pointer(&message) : nullptr;
}

gv_wire_message *gv_wire_receive(void *socket, int flags, bool has_topic, GError **error) {
    g_autoptr(GPtrArray) parts = gv_wire_receive_parts(socket, flags, error);
    return parts ? gv_wire_parse(parts, 0, has_topic, error) : nullptr;
}

GString *gv_wire_header(const cJSON *header, const gv_array_list *arrays) {
    g_autofree char *printed = gv_json_print(header);
    GString *text = g_string_new(printed);
    if (!arrays || arrays->count == 0)
        return text;
    g_string_truncate(text, text->len - 1);
    gv_header_append_arrays(text, arrays);
    if (!header->child)
        g_string_erase(text, 1, 1);
    return g_string_append_c(text, '}');
}

bool gv_wire_send(void *socket, const char *topic, const cJSON *header, const gv_array_list *arrays,
                  GError **error) {
    g_autoptr(GString) text = gv_wire_header(header, arrays);
    int count = arrays ? arrays->count : 0;
    bool sent = (!topic || zmq_send(socket, topic, strlen(topic), ZMQ_SNDMORE) >= 0) &&
                zmq_send(socket, text->str, text->len, count ? ZMQ_SNDMORE : 0) >= 0;
    for (int i = 0; sent && i < count; i++)
        sent = zmq_send(socket, arrays->items[i].data, gv_array_bytes(&arrays->items[i]),
                        i + 1 < count ? ZMQ_SNDMORE : 0) >= 0;
    return sent || gv_fail(error, zmq_errno() == EAGAIN ? GV_ERROR_UNAVAILABLE : GV_ERROR_IO,
                           "cannot send: %s", zmq_strerror(zmq_errno()));
}

cJSON *gv_wire_refusal(const GError *error) {
    cJSON *reply = cJSON_CreateObject();
    cJSON_AddFalseToObject(reply, "ok");
    gv_json_put(reply, "error.code", cJSON_CreateString(gv_error_name(error)));
    gv_json_put(reply, "error.message", cJSON_CreateString(error->message));
    return reply;
}

bool gv_wire_check_reply(const cJSON *reply, GError **error) {
    if (cJSON_IsTrue(gv_json_at(reply, "ok")))
        return true;
    const char *name = gv_json_string(reply, "error.code", "");
    gv_error_code code = GV_ERROR_IO;
    for (int candidate = 0; candidate <= GV_ERROR_DEVICE_LOST; candidate++)
        if (strcmp(name, gv_error_name(&(GError){GV_ERROR, candidate, nullptr})) == 0)
            code = (gv_error_code)candidate;
    return gv_fail(error, code, "%s", gv_json_string(reply, "error.message", "the reply makes no sense"));
}
