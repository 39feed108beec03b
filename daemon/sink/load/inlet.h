/* The socket that programs push samples to, and the thread that reads it. */
#pragma once

#include "schema/settings.h"

typedef struct gv_inlet gv_inlet;

/* Called on the inlet's thread with each message, or else with why it could not be read. */
typedef void gv_inlet_receiver(void *data, const cJSON *message, const GError *refusal);

gv_inlet *gv_inlet_new(const gv_settings *settings, gv_inlet_receiver *receiver, void *data, GError **error);
void gv_inlet_free(gv_inlet *inlet);

/* As bound. Any thread. */
const char *gv_inlet_endpoint(const gv_inlet *inlet);
