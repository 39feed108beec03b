/* The report of a test: one HTML page that loads nothing else. Main thread. */
#pragma once

#include "recording/recording.h"
#include "schema/settings.h"

/* `document` is the row of the settings table that the settings come from. The caller frees the page. */
char *gv_report_page(const gv_recording *recording, const char *title, gv_settings *settings,
                     const cJSON *document, GError **error);
