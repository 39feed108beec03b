/* A thread that answers ZeroMQ's authentication requests (ZAP) for one context, and admits listed keys. */
#pragma once

#include "base/json.h"

typedef struct gv_authenticator gv_authenticator;

/* Copies the list of Z85 keys. Start it before a socket of the context binds. */
gv_authenticator *gv_authenticator_new(void *context, const cJSON *keys, GError **error);

/* The thread ends when the context is terminated: call this after that. */
void gv_authenticator_free(gv_authenticator *authenticator);
