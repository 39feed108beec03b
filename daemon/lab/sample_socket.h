/* The socket that programs push samples to, and the thread that reads it. */
#pragma once

#include "schema/settings.h"

typedef struct gv_sample_socket gv_sample_socket;

/* Called on the socket's thread with each message, or else with why it could not be read. */
typedef void gv_sample_socket_receiver(void *data, const cJSON *message, const GError *refusal);

gv_sample_socket *gv_sample_socket_new(const gv_settings *settings, gv_sample_socket_receiver *receiver,
                                       void *data, GError **error);
void gv_sample_socket_free(gv_sample_socket *sample_socket);

/* As bound. Any thread. */
const char *gv_sample_socket_endpoint(const gv_sample_socket *sample_socket);
