/* What the report's sections share. Each appends to the page. */
#pragma once

#include "report/evaluation.h"
#include "report/html.h"

typedef struct {
    const gv_recording *recording;
    const gv_settings *settings;
    const cJSON *document;
    const gv_curves *curves;
    const GPtrArray *events; /* of cJSON, each with its "time_ns" added as a number */
    const GArray *gaps;
    const cJSON *check; /* the last check's result, or NULL */
    gv_image_layout layout;
    double mm_per_px; /* the last; NaN without a scale */
    const gv_dimensions *dimensions;
    gv_timing timing;
    const gv_load_feed *feed; /* or NULL */
    cJSON *summary;           /* the results for programs, which sections add to */
    const gv_evaluation *test;
} gv_report;

typedef bool gv_report_section(GString *page, const gv_report *report, GError **error);

gv_report_section gv_report_load, gv_report_gauges, gv_report_fields, gv_report_noise, gv_report_hardware,
    gv_report_analysis, gv_report_gaps, gv_report_events, gv_report_probes;

static inline const char *gv_report_time_label(const gv_report *report) {
    return gv_timing_known(&report->timing) ? "Time (s)" : "Frame";
}

/* What every page begins and ends with. The second takes the page, and gives its text. */
GString *gv_report_begin(const char *title);
char *gv_report_end(GString *page);

/* Frames that were dropped or lost. */
int64_t gv_report_missing_frames(const gv_report *report);

/* Whether that count is an estimate, as for the time in which the daemon was down. */
bool gv_report_missing_estimated(const gv_report *report);

/* Of the virtual strain gauge, in pixels. */
int gv_report_gauge_size(const gv_report *report);
