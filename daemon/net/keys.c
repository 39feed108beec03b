#include "net/keys.h"

#include "base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

enum { KEY_FILE_VERSION = 1, KEY_FILE_MAX = 4096 };

bool gv_keys_generate(gv_keys *keys, GError **error) {
    return zmq_curve_keypair(keys->public_key, keys->secret_key) == 0 ||
           gv_fail(error, GV_ERROR_UNAVAILABLE, "this ZeroMQ has no CURVE: %s", zmq_strerror(zmq_errno()));
}

bool gv_keys_save(const gv_keys *keys, const char *path, GError **error) {
    /* Z85 needs no escaping. */
    g_autofree char *text = g_strdup_printf("{\"version\": %d, \"public\": \"%s\", \"secret\": \"%s\"}\n",
                                            KEY_FILE_VERSION, keys->public_key, keys->secret_key);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return gv_fail(error, GV_ERROR_IO, "cannot make the key file %s: %s", path, g_strerror(errno));
    bool written = write(file, text, strlen(text)) == (ssize_t)strlen(text) && fsync(file) == 0;
    int cause = errno;
    close(file);
    if (!written)
        unlink(path);
    return written ||
           gv_fail(error, GV_ERROR_IO, "cannot write the key file %s: %s", path, g_strerror(cause));
}

bool gv_keys_load(gv_keys *keys, const char *path, GError **error) {
    if (gv_key_valid(path) && access(path, F_OK) != 0)
        return gv_fail(error, GV_ERROR_INVALID,
                       "a key file's path is needed, and this looks like a key itself");
    char text[KEY_FILE_MAX];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? -1 : read(file, text, sizeof text);
    int cause = errno;
    if (file >= 0)
        close(file);
    if (length < 0)
        return gv_fail(error, GV_ERROR_INVALID, "cannot read the key file %s: %s", path, g_strerror(cause));
    g_autoptr(cJSON) root = gv_json_parse(text, (size_t)length, nullptr);
    const char *secret = gv_json_string(root, "secret", nullptr);
    if (gv_json_number(root, "version", 0) != KEY_FILE_VERSION || !gv_key_valid(secret) ||
        zmq_curve_public(keys->public_key, secret) != 0 ||
        strcmp(keys->public_key, gv_json_string(root, "public", "")) != 0)
        return gv_fail(error, GV_ERROR_INVALID, "%s is not a key pair as `gvctl keygen` writes it", path);
    g_strlcpy(keys->secret_key, secret, sizeof keys->secret_key);
    return true;
}

bool gv_keys_use_as_client(void *socket, const gv_keys *keys, const char *server_key, GError **error) {
    gv_keys passing;
    if (!gv_key_valid(server_key))
        return gv_fail(error, GV_ERROR_INVALID, "the daemon's public key must be 40 characters of Z85");
    if (!keys && !gv_keys_generate(&passing, error))
        return false;
    keys = keys ? keys : &passing;
    if (zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, server_key, GV_KEY_TEXT + 1) != 0 ||
        zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, keys->public_key, GV_KEY_TEXT + 1) != 0 ||
        zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, keys->secret_key, GV_KEY_TEXT + 1) != 0)
        return gv_fail(error, GV_ERROR_INVALID, "cannot use the keys: %s", zmq_strerror(zmq_errno()));
    return true;
}
