#include "schema/addresses.h"

#include <stdint.h>
#include <string.h>
#include <sys/un.h>

enum { MAX_INSTANCE_NAME = 48 };

bool gv_instance_check(const char *name, GError **error) {
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");
    if (length == 0 || length > MAX_INSTANCE_NAME || name[length] != '\0' || name[0] == '.')
        return gv_fail(error, GV_ERROR_INVALID,
                       "an instance name is 1 to %d letters, digits, '-', '_' or '.', and begins with no dot",
                       MAX_INSTANCE_NAME);
    return true;
}

char *gv_endpoint_host(const char *endpoint) {
    const char *colon =
        g_str_has_prefix(endpoint, "tcp://") ? strrchr(endpoint + GV_SCHEME_LENGTH, ':') : nullptr;
    return colon ? g_strndup(endpoint + GV_SCHEME_LENGTH, (size_t)(colon - endpoint - GV_SCHEME_LENGTH))
                 : nullptr;
}

bool gv_endpoint_check(const char *endpoint, GError **error) {
    enum { LONGEST_PATH = sizeof((struct sockaddr_un *)nullptr)->sun_path - 1 };
    if (g_str_has_prefix(endpoint, "ipc://")) {
        const char *path = endpoint + GV_SCHEME_LENGTH;
        /* An abstract socket has no permissions, and a wildcard no name to lock. */
        if (!*path || *path == '@' || *path == '*' || strlen(path) > LONGEST_PATH)
            return gv_fail(error, GV_ERROR_INVALID, "an ipc endpoint needs a file's path of at most %d bytes",
                           LONGEST_PATH);
        return true;
    }
    g_autofree char *host = gv_endpoint_host(endpoint);
    const char *port = host && *host ? strrchr(endpoint, ':') + 1 : "";
    if (strcmp(port, "*") != 0 && !g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, nullptr, nullptr))
        return gv_fail(error, GV_ERROR_INVALID, "\"%s\" is neither tcp://HOST:PORT nor ipc://PATH", endpoint);
    return true;
}

/* Five digits of base 85 stand for four bytes, and so must not exceed them. */
bool gv_key_valid(const char *text) {
    static const char digits[] = G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z ".-:+=^!/*?&<>()[]{}@%$#";
    if (!text || strlen(text) != GV_KEY_TEXT || strspn(text, digits) != GV_KEY_TEXT)
        return false;
    uint64_t word = 0;
    for (int i = 0; i < GV_KEY_TEXT && word <= UINT32_MAX; i++)
        word = (i % 5 ? word * 85 : 0) + (uint64_t)(strchr(digits, text[i]) - digits);
    return word <= UINT32_MAX;
}
