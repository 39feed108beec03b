/* The table of handlers, assembled from its parts. Any thread. */
#pragma once

#include "control/call.h"

/* NULL if the command has none. */
const gv_handler *gv_handler_find(const char *command);
