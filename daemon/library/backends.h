/* Opens the back end that the settings ask for. Any thread. */
#pragma once

#include "compute/backend.h"
#include "schema/settings.h"

/* Where `auto` falls back on the CPU, `why_no_gpu` gets the reason, unless it is NULL. */
gv_backend *gv_backend_open(const gv_settings *settings, GError **why_no_gpu, GError **error);
