#include "view/http.h"

cJSON *gv_http_read_json(struct mg_connection *http, GError **error) {
    long long length = mg_get_request_info(http)->content_length;
    if (length <= 0 || length > GV_JSON_MAX_BYTES) {
        gv_error_set(error, GV_ERROR_LIMIT, "a request must have 1 to %d bytes", GV_JSON_MAX_BYTES);
        return nullptr;
    }
    g_autofree char *text = g_malloc((size_t)length);
    int got = mg_read(http, text, (size_t)length);
    g_autoptr(cJSON) body = gv_json_parse(text, (size_t)MAX(got, 0), error);
    if (body && !cJSON_IsObject(body)) {
        gv_error_set(error, GV_ERROR_INVALID, "a request must be a JSON object");
        return nullptr;
    }
    return g_steal_pointer(&body);
}

static void send_head(struct mg_connection *http, int status, const char *type, size_t length) {
    mg_printf(http,
              "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
              "Content-Security-Policy: default-src 'self'; frame-ancestors 'none'; form-action 'none'; "
              "base-uri 'none'\r\n"
              "Cross-Origin-Resource-Policy: same-origin\r\nX-Content-Type-Options: nosniff\r\n"
              "Cache-Control: no-store\r\n\r\n",
              status, mg_get_response_code_text(http, status), type, length);
}

void gv_http_send(struct mg_connection *http, int status, const char *type, const void *body, size_t length) {
    send_head(http, status, type, length);
    if (!g_str_equal(mg_get_request_info(http)->request_method, "HEAD"))
        mg_write(http, body, length);
}

void gv_http_send_json(struct mg_connection *http, int status, const cJSON *value) {
    g_autofree char *text = gv_json_print(value);
    gv_http_send(http, status, "application/json", text, strlen(text));
}

static size_t padding(size_t length) {
    return -length % sizeof(uint64_t);
}

void gv_http_send_parts(struct mg_connection *http, const GPtrArray *parts) {
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (guint i = 0; i < parts->len; i++) {
        size_t length;
        const guint8 *bytes = g_bytes_get_data(parts->pdata[i], &length);
        g_byte_array_append(body, (const guint8 *)&(uint64_t){GUINT64_TO_LE(length)}, sizeof(uint64_t));
        g_byte_array_append(body, bytes, (guint)length);
        g_byte_array_append(body, (const guint8 *)&(uint64_t){}, (guint)padding(length));
    }
    gv_http_send(http, GV_HTTP_OK, "application/octet-stream", body->data, body->len);
}
