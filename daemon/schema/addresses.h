/* How instances, endpoints and keys are spelt. Any thread. */
#pragma once

#include "base/error.h"

enum { GV_SCHEME_LENGTH = sizeof "tcp://" - 1, GV_KEY_BYTES = 32, GV_KEY_TEXT = 40 };

/* Whether an instance name is fit for a path: letters, digits, '-', '_' and '.', not starting with '.'. */
bool gv_instance_check(const char *name, GError **error);

/* Refuses anything but ipc://PATH and tcp://HOST:PORT, where the host and the port may be `*`. */
bool gv_endpoint_check(const char *endpoint, GError **error);

/* The host of a tcp endpoint, or NULL for any other. The caller frees it with g_free. */
char *gv_endpoint_host(const char *endpoint);

/* Whether the text is a key in Z85. */
bool gv_key_valid(const char *text);
