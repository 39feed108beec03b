#include "target.h"

#include "net/endpoint.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

/* An absent daemon is reported soon, while a change that rebuilds a large field may take its time. */
constexpr double CONNECT_SECONDS = 2;
constexpr double REPLY_SECONDS = 30;
constexpr double LONGEST_SECONDS = 86400;

#define NAMED_FOLDER "gpuvision-"

static char *control, *name, *server_key, *key_file, *timeout;

const GOptionEntry gv_target_options[] = {
    {"control", 0, 0, G_OPTION_ARG_FILENAME, &control, "The daemon's control endpoint, as in tcp://rig:5555",
     "ENDPOINT"},
    {"name", 0, 0, G_OPTION_ARG_STRING, &name, "The daemon of this name on this machine (gpuvisiond@NAME)",
     "NAME"},
    {"server-key", 0, 0, G_OPTION_ARG_STRING, &server_key, "The public key of a daemon that encrypts", "KEY"},
    {"key-file", 0, 0, G_OPTION_ARG_FILENAME, &key_file,
     "Your key pair (default ~/.config/gpuvision/client.key)", "FILE"},
    {"timeout", 0, 0, G_OPTION_ARG_STRING, &timeout,
     "How long to wait (default 2 for a connection, 30 for a reply)", "SECONDS"},
    {0}};

enum { CONTROL, SERVER_KEY, KEY_FILE };

const gv_variable gv_target_variables[] = {[CONTROL] = {"GPUVISION_CONTROL", "control"},
                                           [SERVER_KEY] = {"GPUVISION_SERVER_KEY", "server-key"},
                                           [KEY_FILE] = {"GPUVISION_KEY_FILE", "key-file"},
                                           {0}};

static char *option_or_variable(const char *option, int variable) {
    const char *value = option ? option : g_getenv(gv_target_variables[variable].name);
    return option || (value && *value) ? g_strdup(value) : nullptr;
}

static bool read_timeout(gv_target *target, GError **error) {
    target->connect_timeout = CONNECT_SECONDS;
    target->timeout = REPLY_SECONDS;
    if (!timeout)
        return true;
    char *end;
    double seconds = g_ascii_strtod(timeout, &end);
    if (*end || isnan(seconds) || seconds <= 0 || seconds > LONGEST_SECONDS)
        return gv_fail(error, GV_ERROR_INVALID, "--timeout takes seconds, above 0 and up to %g, not \"%s\"",
                       LONGEST_SECONDS, timeout);
    target->connect_timeout = target->timeout = seconds;
    return true;
}

static bool read_endpoint(gv_target *target, GError **error) {
    if (name && control)
        return gv_fail(error, GV_ERROR_INVALID, "give --name or --control, not both");
    if (name && !gv_instance_check(name, error))
        return false;
    target->name = g_strdup(name);
    target->endpoint = name ? nullptr : option_or_variable(control, CONTROL);
    if (!target->endpoint)
        target->endpoint = gv_endpoint_find(name);
    if (!g_str_has_prefix(target->endpoint, "ipc://") && !g_str_has_prefix(target->endpoint, "tcp://"))
        return gv_fail(error, GV_ERROR_INVALID, "an endpoint is tcp://HOST:PORT or ipc://PATH, not \"%s\"",
                       target->endpoint);
    return true;
}

static bool read_keys(gv_target *target, GError **error) {
    /* A key in the environment is meant for the daemon named there, not for one picked by --name. */
    target->server_key = name ? g_strdup(server_key) : option_or_variable(server_key, SERVER_KEY);
    if (target->server_key && !gv_key_valid(target->server_key))
        return gv_fail(error, GV_ERROR_INVALID,
                       "the server key is not %d characters of Z85; in a shell, put it in single quotes",
                       GV_KEY_TEXT);
    target->key_file = option_or_variable(key_file, KEY_FILE);
    g_autofree char *usual = gv_target_default_key_file();
    if (!target->key_file && g_file_test(usual, G_FILE_TEST_EXISTS))
        target->key_file = g_steal_pointer(&usual);
    return true;
}

bool gv_target_init(gv_target *target, GError **error) {
    return read_timeout(target, error) && read_endpoint(target, error) && read_keys(target, error);
}

void gv_target_clear(gv_target *target) {
    g_free(target->endpoint);
    g_free(target->name);
    g_free(target->server_key);
    g_free(target->key_file);
}

char *gv_target_default_key_file(void) {
    return g_build_filename(g_get_user_config_dir(), "gpuvision", "client.key", nullptr);
}

bool gv_target_encrypt(const gv_target *target, void *socket, const char *key, GError **error) {
    gv_keys keys;
    if (target->key_file && !gv_keys_load(&keys, target->key_file, error))
        return false;
    return gv_keys_use_as_client(socket, target->key_file ? &keys : nullptr, key, error);
}

/* The names of daemons whose runtime folders lie beside this socket's, or in the system's place. */
static char *other_names(const char *socket) {
    g_autofree char *folder = g_path_get_dirname(socket);
    g_autofree char *parent = g_path_get_dirname(folder);
    const char *places[] = {parent, g_str_equal(parent, "/run") ? nullptr : "/run", nullptr};
    GString *names = g_string_new(nullptr);
    for (const char **place = places; *place; place++) {
        g_autoptr(GDir) listing = g_dir_open(*place, 0, nullptr);
        for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
            const char *other =
                g_str_has_prefix(entry, NAMED_FOLDER) ? entry + strlen(NAMED_FOLDER) : nullptr;
            g_autofree char *path = g_build_filename(*place, entry, "control.sock", nullptr);
            if (other && gv_instance_check(other, nullptr) && !g_str_equal(path, socket) &&
                access(path, F_OK) == 0)
                g_string_append_printf(names, "%s%s", names->len ? ", " : "", other);
        }
    }
    return g_string_free(names, false);
}

char *gv_target_advice(const gv_target *target) {
    if (g_str_has_prefix(target->endpoint, "tcp://"))
        return g_strdup(
            "Check that gpuvisiond runs there with this control.endpoint, and that no firewall is in "
            "the way.");
    const char *socket = target->endpoint + strlen("ipc://");
    if (access(socket, W_OK) != 0 && errno == EACCES)
        return g_strdup(
            "You may not open its socket. Join the service's group with `sudo usermod -aG gpuvision "
            "$USER`, and log in again.");
    g_autofree char *others = other_names(socket);
    if (*others)
        return g_strdup_printf("Choose one of this machine's daemons with --name: %s.", others);
    return g_strdup_printf(
        "Start one with `gpuvisiond%s%s` or `sudo systemctl start gpuvisiond%s%s`, or choose "
        "another with --name or --control.",
        target->name ? " --set instance=" : "", target->name ? target->name : "", target->name ? "@" : "",
        target->name ? target->name : "");
}
