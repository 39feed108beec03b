#include "net/listener.h"

#include "net/authenticator.h"
#include "net/endpoint.h"
#include "net/keys.h"
#include "net/limiter.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

/* The linger lets a last reply or event out, and is all that a stalled peer can delay the exit by. */
enum { LINGER_MS = 200, IPC_SEND_BUFFER = 4 << 20 };

struct gv_listener {
    gv_listener_options options;
    char *endpoint;
    char *path, *lock_path; /* of an ipc socket, once it is locked */
    int lock;
    bool encrypted, abandoned;
    atomic_uint refused;
    gv_keys keys;
    cJSON *clients;
    void *context, *socket;
    gv_authenticator *authenticator;
    gv_limiter *limiter;
};

static bool load_keys(gv_listener *listener, const gv_settings *settings, bool needs_clients,
                      GError **error) {
    const char *key_file = gv_settings_string(settings, "security.key_file");
    const cJSON *clients = gv_settings_json(settings, "security.clients");
    if (needs_clients && (!*key_file || !clients->child))
        return gv_fail(
            error, GV_ERROR_INVALID,
            "%s takes input from beyond this machine, which needs CURVE: set security.key_file and "
            "list client keys in security.clients (`gvctl keygen` makes keys)",
            listener->endpoint);
    if (!*key_file)
        return gv_fail(error, GV_ERROR_INVALID, "publish.share=encrypted needs security.key_file");
    listener->encrypted = true;
    listener->clients = clients->child ? cJSON_Duplicate(clients, true) : nullptr;
    return gv_keys_load(&listener->keys, key_file, error);
}

static void move_host(gv_listener *listener, const char *host) {
    g_autofree char *before = listener->endpoint;
    listener->endpoint = gv_endpoint_with_host(before, host);
}

static bool prepare_tcp(gv_listener *listener, const gv_settings *settings, GError **error) {
    /* ZeroMQ resolves no names when it binds. */
    if (g_str_has_prefix(listener->endpoint, "tcp://localhost:"))
        move_host(listener, "127.0.0.1");
    bool local = gv_endpoint_is_local(listener->endpoint);
    if (listener->options.type != ZMQ_XPUB)
        return local || load_keys(listener, settings, true, error);
    int share = gv_settings_choice(settings, "publish.share");
    if (local && share != GV_SHARE_OFF)
        move_host(listener, "0.0.0.0");
    return share != GV_SHARE_ENCRYPTED || load_keys(listener, settings, false, error);
}

/* A second bind would silently take an ipc path over, and would even replace a regular file. */
static bool lock_ipc(gv_listener *listener, GError **error) {
    g_autofree char *path = g_canonicalize_filename(listener->endpoint + strlen("ipc://"), nullptr);
    g_autofree char *lock_path = g_strconcat(path, ".lock", nullptr);
    struct stat facts;
    if (lstat(path, &facts) == 0 && !S_ISSOCK(facts.st_mode))
        return gv_fail(error, GV_ERROR_IO, "%s exists and is not a socket", path);
    listener->abandoned = lstat(path, &facts) == 0 && lstat(lock_path, &facts) == 0;
    listener->lock = open(lock_path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0660);
    if (listener->lock < 0)
        return gv_fail(error, GV_ERROR_IO, "cannot listen on %s: %s", listener->endpoint, g_strerror(errno));
    /* A lock file without a name is one that its last holder has just removed. */
    if (flock(listener->lock, LOCK_EX | LOCK_NB) != 0 || fstat(listener->lock, &facts) != 0 ||
        facts.st_nlink == 0 || gv_ipc_is_live(path))
        return gv_fail(error, GV_ERROR_STATE, "%s is in use: another daemon is already running there",
                       listener->endpoint);
    g_free(listener->endpoint);
    listener->endpoint = g_strconcat("ipc://", path, nullptr);
    listener->path = g_steal_pointer(&path);
    listener->lock_path = g_steal_pointer(&lock_path);
    return true;
}

static bool set_option(const gv_listener *listener, int option, int value) {
    return zmq_setsockopt(listener->socket, option, &value, sizeof value) == 0;
}

static bool set_options(const gv_listener *listener) {
    const gv_listener_options *options = &listener->options;
    bool publishes = options->type == ZMQ_XPUB;
    int64_t max_part = options->max_part > 0 ? options->max_part : -1;
    if (listener->encrypted && (!set_option(listener, ZMQ_CURVE_SERVER, 1) ||
                                zmq_setsockopt(listener->socket, ZMQ_CURVE_SECRETKEY,
                                               listener->keys.secret_key, GV_KEY_TEXT + 1) != 0))
        return false;
    if (listener->clients &&
        zmq_setsockopt(listener->socket, ZMQ_ZAP_DOMAIN, "gpuvision", strlen("gpuvision")) != 0)
        return false;
    return set_option(listener, ZMQ_LINGER, LINGER_MS) && set_option(listener, ZMQ_SNDHWM, options->queue) &&
           (publishes ? set_option(listener, ZMQ_XPUB_VERBOSE, 1)
                      : set_option(listener, ZMQ_RCVHWM, options->queue)) &&
           (!publishes || !listener->path || set_option(listener, ZMQ_SNDBUF, IPC_SEND_BUFFER)) &&
           set_option(listener, ZMQ_TCP_KEEPALIVE, 1) &&
           set_option(listener, ZMQ_IPV6, strchr(listener->endpoint, '[') != nullptr) &&
           zmq_setsockopt(listener->socket, ZMQ_MAXMSGSIZE, &max_part, sizeof max_part) == 0;
}

static bool bind_socket(const gv_listener *listener) {
    if (!listener->path)
        return zmq_bind(listener->socket, listener->endpoint) == 0;
    /* The mask closes the socket to others from its first moment; the mode then opens it to the group. */
    mode_t mask = umask(0077);
    bool bound = zmq_bind(listener->socket, listener->endpoint) == 0;
    umask(mask);
    return bound && chmod(listener->path, 0660) == 0;
}

static void close_socket(gv_listener *listener) {
    /* ZeroMQ would wait for ever to report to a limiter that has gone. */
    if (listener->limiter)
        zmq_socket_monitor(listener->socket, nullptr, 0);
    g_clear_pointer(&listener->socket, zmq_close);
    while (listener->context && zmq_ctx_term(listener->context) != 0 && zmq_errno() == EINTR)
        continue;
    listener->context = nullptr;
    g_clear_pointer(&listener->authenticator, gv_authenticator_free);
    g_clear_pointer(&listener->limiter, gv_limiter_free);
}

static bool open_socket(gv_listener *listener, GError **error) {
    listener->context = zmq_ctx_new();
    if (listener->clients) {
        listener->authenticator = gv_authenticator_new(listener->context, listener->clients, error);
        if (!listener->authenticator)
            return false;
    }
    listener->socket = zmq_socket(listener->context, listener->options.type);
    if (listener->socket)
        listener->limiter =
            gv_limiter_new(listener->context, listener->socket, listener->options.key, &listener->refused);
    if (listener->limiter && set_options(listener) && bind_socket(listener))
        return true;
    int cause = zmq_errno();
    close_socket(listener);
    return gv_fail(error, GV_ERROR_IO, "cannot listen on %s: %s%s", listener->endpoint, zmq_strerror(cause),
                   cause == EADDRINUSE ? " (is another daemon already running?)" : "");
}

static void note_bound_endpoint(gv_listener *listener) {
    char bound[256];
    size_t length = sizeof bound;
    if (zmq_getsockopt(listener->socket, ZMQ_LAST_ENDPOINT, bound, &length) != 0)
        return;
    g_free(listener->endpoint);
    listener->endpoint = g_strdup(bound);
}

gv_listener *gv_listener_new(const gv_settings *settings, const gv_listener_options *options,
                             GError **error) {
    gv_listener *listener = g_new0(gv_listener, 1);
    listener->options = *options;
    listener->lock = -1;
    listener->endpoint =
        g_strdup(options->endpoint ? options->endpoint : gv_settings_string(settings, options->key));
    bool ipc = g_str_has_prefix(listener->endpoint, "ipc://");
    if (gv_endpoint_check(listener->endpoint, error) &&
        (ipc ? lock_ipc(listener, error) : prepare_tcp(listener, settings, error)) &&
        open_socket(listener, error)) {
        note_bound_endpoint(listener);
        return listener;
    }
    g_prefix_error(error, "%s: ", options->key);
    gv_listener_free(listener);
    return nullptr;
}

void gv_listener_free(gv_listener *listener) {
    if (!listener)
        return;
    close_socket(listener);
    if (listener->path) {
        unlink(listener->path);
        unlink(listener->lock_path);
    }
    if (listener->lock >= 0)
        close(listener->lock);
    explicit_bzero(&listener->keys, sizeof listener->keys);
    cJSON_Delete(listener->clients);
    g_free(listener->endpoint);
    g_free(listener->path);
    g_free(listener->lock_path);
    g_free(listener);
}

void *gv_listener_socket(const gv_listener *listener) {
    return listener->socket;
}

const char *gv_listener_endpoint(const gv_listener *listener) {
    return listener->endpoint;
}

bool gv_listener_encrypted(const gv_listener *listener) {
    return listener->encrypted;
}

const char *gv_listener_public_key(const gv_listener *listener) {
    return listener->keys.public_key;
}

bool gv_listener_was_abandoned(const gv_listener *listener) {
    return listener->abandoned;
}

unsigned gv_listener_refused(const gv_listener *listener) {
    return listener->refused;
}

bool gv_listener_reopen(gv_listener *listener, int queue, GError **error) {
    set_option(listener, ZMQ_LINGER, 0);
    close_socket(listener);
    listener->options.queue = queue;
    return open_socket(listener, error);
}
