#include "net/endpoint.h"

#include <errno.h>
#include <gio/gio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_NAME "control.sock"

static const char *variable(const char *name) {
    const char *value = g_getenv(name);
    return value && *value ? value : nullptr;
}

static char *folder_in(const char *parent, const char *name) {
    return name && *name ? g_strdup_printf("%s/gpuvision-%s", parent, name)
                         : g_strdup_printf("%s/gpuvision", parent);
}

static char *temporary_parent(void) {
    return g_strdup_printf("/tmp/gpuvision-%u", (unsigned)geteuid());
}

/* Anyone can make a folder in /tmp, and another user's would let them stand in for the daemon. */
static bool is_ours(const char *folder) {
    struct stat facts;
    return lstat(folder, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid();
}

static char *own_parent(void) {
    const char *chosen = variable("GPUVISION_RUNTIME_DIR");
    const char *session = variable("XDG_RUNTIME_DIR");
    if (chosen)
        return g_strdup(chosen);
    return session && is_ours(session) ? g_strdup(session) : temporary_parent();
}

char *gv_runtime_folder(const char *name, GError **error) {
    const char *given = variable("GPUVISION_RUNTIME_DIR") ? nullptr : variable("RUNTIME_DIRECTORY");
    if (given)
        return g_strndup(given, strcspn(given, ":"));
    g_autofree char *parent = own_parent();
    g_autofree char *temporary = temporary_parent();
    g_autofree char *folder = folder_in(parent, name);
    if (g_mkdir_with_parents(folder, 0750) != 0) {
        gv_error_set(error, GV_ERROR_IO, "cannot make the runtime folder %s: %s", folder, g_strerror(errno));
        return nullptr;
    }
    if (strcmp(parent, temporary) == 0 && !is_ours(parent)) {
        gv_error_set(error, GV_ERROR_DENIED, "%s belongs to another user; set GPUVISION_RUNTIME_DIR", parent);
        return nullptr;
    }
    return g_steal_pointer(&folder);
}

char *gv_endpoint_default(const char *name, GError **error) {
    g_autofree char *folder = gv_runtime_folder(name, error);
    return folder ? g_strdup_printf("ipc://%s/" SOCKET_NAME, folder) : nullptr;
}

bool gv_ipc_is_live(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return false;
    /* One that keeps us out counts too, so that the user hears about permissions. */
    bool live = connect(probe, (struct sockaddr *)&address, sizeof address) == 0 || errno == EAGAIN ||
                errno == EACCES;
    close(probe);
    return live;
}

static char *control_in(const char *parent, const char *name) {
    g_autofree char *folder = folder_in(parent, name);
    return g_strdup_printf("ipc://%s/" SOCKET_NAME, folder);
}

char *gv_endpoint_find(const char *name) {
    g_autofree char *own = own_parent();
    g_autofree char *temporary = temporary_parent();
    const char *const parents[] = {own, temporary, "/run"};
    for (size_t i = 0; !variable("GPUVISION_RUNTIME_DIR") && i < G_N_ELEMENTS(parents); i++) {
        g_autofree char *endpoint = control_in(parents[i], name);
        bool trusted = strcmp(parents[i], temporary) != 0 || is_ours(temporary);
        if (trusted && gv_ipc_is_live(endpoint + GV_SCHEME_LENGTH))
            return g_steal_pointer(&endpoint);
    }
    return control_in(own, name);
}

char *gv_endpoint_with_host(const char *endpoint, const char *host) {
    return g_strconcat("tcp://", host, strrchr(endpoint, ':'), nullptr);
}

bool gv_endpoint_is_local(const char *endpoint) {
    g_autofree char *host = gv_endpoint_host(endpoint);
    if (!host)
        return g_str_has_prefix(endpoint, "ipc://");
    if (strcmp(host, "localhost") == 0 || strcmp(host, "lo") == 0 || strcmp(host, "[::1]") == 0)
        return true;
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
    return address && g_inet_address_get_is_loopback(address);
}

char *gv_endpoint_reach(const char *endpoint, const char *control) {
    g_autofree char *host = gv_endpoint_host(endpoint);
    g_autofree char *control_host = gv_endpoint_host(control);
    if (!host || !g_strv_contains((const char *const[]){"0.0.0.0", "*", "[::]", nullptr}, host))
        return g_strdup(endpoint);
    return gv_endpoint_with_host(endpoint, control_host ? control_host : "127.0.0.1");
}
