/* The report of a test: one HTML page that loads nothing else. Main thread. */
#pragma once

#include "report/evaluation.h"

/* The results for programs are added to `summary`. The caller frees the page. */
char *gv_report_page(const gv_evaluation *test, const char *title, cJSON *summary, GError **error);

/* The same for a testing machine's export that has a strain, with no images. */
char *gv_report_machine_page(const char *path, const char *title, const gv_settings *settings, cJSON *summary,
                             GError **error);
