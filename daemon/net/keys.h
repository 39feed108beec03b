/* CURVE key pairs. A key file is {"version": 1, "public": Z85, "secret": Z85}. No error shows a key's text.
 * Any thread. */
#pragma once

#include "schema/addresses.h"

typedef struct {
    char public_key[GV_KEY_TEXT + 1], secret_key[GV_KEY_TEXT + 1];
} gv_keys;

bool gv_keys_generate(gv_keys *keys, GError **error);

/* Writes a new file that only its owner can read. It never replaces one. */
bool gv_keys_save(const gv_keys *keys, const char *path, GError **error);
bool gv_keys_load(gv_keys *keys, const char *path, GError **error);

/* Makes a socket, before it connects, a CURVE client of the server with this public key. With NULL for
 * `keys` it makes up a pair, which is enough to subscribe to a daemon that lists no clients. */
bool gv_keys_use_as_client(void *socket, const gv_keys *keys, const char *server_key, GError **error);
