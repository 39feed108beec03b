/* Reading a request and writing its answer, over civetweb. Each is called on the request's own thread. */
#pragma once

#include "base/json.h"

#include <civetweb.h>

enum { GV_HTTP_OK = 200, GV_HTTP_FORBIDDEN = 403, GV_HTTP_NOT_FOUND = 404 };

/* The request's body, which must be a JSON object. */
cJSON *gv_http_read_json(struct mg_connection *http, GError **error);

void gv_http_send(struct mg_connection *http, int status, const char *type, const void *body, size_t length);
void gv_http_send_json(struct mg_connection *http, int status, const cJSON *value);

/* A list of GBytes. Each has its length before it, in 8 bytes, and is padded to a multiple of 8 bytes, so
 * that the page can view it as a typed array. */
void gv_http_send_parts(struct mg_connection *http, const GPtrArray *parts);
