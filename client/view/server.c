#include "view/server.h"

#include "net/wire.h"
#include "view/api.h"
#include "view/assets.h"

#include <errno.h>
#include <sys/random.h>

enum { TOKEN_BYTES = 16, TOKEN_TEXT = 2 * TOKEN_BYTES };

struct gv_server {
    struct mg_context *context;
    gv_api *api;
    int port;
    char token[TOKEN_TEXT + 1];
};

/* A site whose name was made to point at 127.0.0.1 still sends its own name. The port is not compared, so
 * that the page works through an ssh tunnel; another port's pages are told apart by their origin. */
static bool is_our_host(const char *host) {
    return host && g_regex_match_simple("^(127\\.0\\.0\\.1|localhost)(:[0-9]+)?\\z", host, G_REGEX_RAW, 0);
}

static bool is_same_origin(const char *origin, const char *host) {
    return !origin || (g_str_has_prefix(origin, "http://") && g_str_equal(origin + strlen("http://"), host));
}

/* Takes the same time wherever the texts differ. */
static bool is_token(const gv_server *server, const char *given) {
    if (!given || strlen(given) != TOKEN_TEXT)
        return false;
    int difference = 0;
    for (int i = 0; i < TOKEN_TEXT; i++)
        difference |= given[i] ^ server->token[i];
    return difference == 0;
}

static int refuse(struct mg_connection *http, int status, const char *message) {
    g_autoptr(GError) error = g_error_new_literal(GV_ERROR, GV_ERROR_DENIED, message);
    g_autoptr(cJSON) refusal = gv_wire_refusal(error);
    gv_http_send_json(http, status, refusal);
    return status;
}

static int send_asset(struct mg_connection *http, const char *path) {
    const gv_asset *asset = gv_asset_find(path);
    if (!asset)
        return refuse(http, GV_HTTP_NOT_FOUND, "there is no such file");
    const char *type = g_str_equal(path, "/") ? "text/html" : mg_get_builtin_mime_type(path);
    gv_http_send(http, GV_HTTP_OK, type, asset->start, (size_t)(asset->end - asset->start));
    return GV_HTTP_OK;
}

static int answer(struct mg_connection *http, void *data) {
    gv_server *server = data;
    const struct mg_request_info *request = mg_get_request_info(http);
    const char *host = mg_get_header(http, "Host");
    if (!is_our_host(host) || !is_same_origin(mg_get_header(http, "Origin"), host))
        return refuse(http, GV_HTTP_FORBIDDEN, "only the page of gvctl view may ask");
    if (!g_str_has_prefix(request->local_uri, "/api/"))
        return send_asset(http, request->local_uri);
    if (!g_str_equal(request->request_method, "POST") || !is_token(server, mg_get_header(http, "X-Token")))
        return refuse(
            http, GV_HTTP_FORBIDDEN,
            "This page's token is missing or out of date. Open the address that gvctl view printed.");
    gv_api_answer(server->api, request->local_uri + strlen("/api/"), http);
    return GV_HTTP_OK;
}

static bool make_token(char *token, GError **error) {
    uint8_t bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return gv_fail(error, GV_ERROR_IO, "no random token could be made: %s", g_strerror(errno));
    for (size_t i = 0; i < sizeof bytes; i++)
        g_snprintf(token + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

static int keep_quiet(const struct mg_connection *http, const char *message) {
    (void)http;
    (void)message;
    return 1;
}

gv_server *gv_server_new(const gv_target *target, gv_reviewer *reviewer, int port, GError **error) {
    g_autofree gv_server *server = g_new0(gv_server, 1);
    if (!make_token(server->token, error))
        return nullptr;
    g_autofree char *listening = g_strdup_printf("127.0.0.1:%d", port);
    /* A thread serves one connection, and a browser keeps up to six. With no allowed origin, civetweb leaves
     * other sites' preflight requests to us. */
    const char *options[] = {"listening_ports",
                             listening,
                             "num_threads",
                             "24",
                             "enable_keep_alive",
                             "yes",
                             "tcp_nodelay",
                             "1",
                             "access_control_allow_origin",
                             "",
                             nullptr};
    mg_init_library(0);
    server->context = mg_start(&(struct mg_callbacks){.log_message = keep_quiet}, nullptr, options);
    struct mg_server_port bound;
    if (!server->context || mg_get_server_ports(server->context, 1, &bound) != 1) {
        gv_error_set(error, GV_ERROR_IO, "cannot listen on %s. Is it in use? Choose another with --port.",
                     listening);
        return nullptr;
    }
    server->port = bound.port;
    server->api = gv_api_new(target, reviewer);
    mg_set_request_handler(server->context, "**", answer, server);
    return g_steal_pointer(&server);
}

char *gv_server_address(const gv_server *server) {
    return g_strdup_printf("http://127.0.0.1:%d/#%s", server->port, server->token);
}
