/* The log: the journal, with fields, when standard error leads there; else standard error. Any thread. */
#pragma once

#include <glib.h>
#include <syslog.h>

/* `priority` is LOG_ERR, LOG_WARNING or LOG_INFO; `type` becomes the journal field GPUVISION_EVENT. */
void gv_log(int priority, const char *type, const char *format, ...) G_GNUC_PRINTF(3, 4);
