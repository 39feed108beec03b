/* The report of a test: one HTML page that loads nothing else. Main thread. */
#pragma once

#include "lab/load_feed.h"
#include "recording/recording.h"
#include "schema/settings.h"

/* `document` is the row of the settings table that the settings come from. `feed` may be NULL. The results
 * for programs are added to `summary`. The caller frees the page. */
char *gv_report_page(const gv_recording *recording, const char *title, gv_settings *settings,
                     const cJSON *document, gv_load_feed *feed, cJSON *summary, GError **error);

/* The same for a testing machine's export that has a strain, with no images. */
char *gv_report_machine_page(const char *path, const char *title, const gv_settings *settings, cJSON *summary,
                             GError **error);
