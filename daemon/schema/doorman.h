/* A thread that answers ZeroMQ's authentication requests (ZAP) for one context, and admits listed keys. */
#pragma once

#include "schema/json.h"

typedef struct gv_doorman gv_doorman;

/* Copies the list of Z85 keys. Start it before a socket of the context binds. */
gv_doorman *gv_doorman_new(void *context, const cJSON *keys, GError **error);

/* The thread ends when the context is terminated: call this after that. */
void gv_doorman_free(gv_doorman *doorman);
