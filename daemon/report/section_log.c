/* The report's account of missing frames, of changed settings and of events. */
#include "report/sections.h"

#include <string.h>

enum { LONG_LIST = 20 };

static double seconds_in(const gv_report *report, double time_ns) {
    return gv_timing_event_seconds(&report->timing, time_ns);
}

static void write_headings(GString *page, const gv_report *report, const char *others) {
    g_string_append_printf(page, "<tr><th>%s (s)</th>%s</tr>\n",
                           report->timing.live || report->timing.frames == 0 ? "Time" : "Into the analysis",
                           others);
}

bool gv_report_missing_estimated(const gv_report *report) {
    bool estimated = false;
    for (guint i = 0; i < report->gaps->len; i++)
        estimated |= g_array_index(report->gaps, gv_gap, i).cause == GV_GAP_RESTART;
    return estimated;
}

static void write_gap(GString *page, const gv_report *report, const gv_gap *gap) {
    bool restart = gap->cause == GV_GAP_RESTART;
    gv_html(page, "<tr><td>%.3f</td><td>%" G_GINT64_FORMAT "</td><td>",
            seconds_in(report, (double)gap->first.time_ns), gap->first.run);
    if (!restart)
        gv_html(page, "%" G_GINT64_FORMAT, gap->first.seq);
    if (gap->last_seq != gap->first.seq)
        gv_html(page, " to %" G_GINT64_FORMAT, gap->last_seq);
    gv_html(page, "</td><td>%s%" G_GINT64_FORMAT "</td><td>%s</td><td>%s</td></tr>\n",
            restart ? "about " : "", gap->count, gv_gap_stream_name(gap->stream),
            gv_gap_cause_name(gap->cause));
}

int64_t gv_report_missing_frames(const gv_report *report) {
    int64_t missing = 0;
    for (guint i = 0; i < report->gaps->len; i++) {
        const gv_gap *gap = &g_array_index(report->gaps, gv_gap, i);
        missing += gap->stream == GV_TABLE_FRAMES ? gap->count : 0;
    }
    return missing;
}

/* A long list is folded away, but it is all there. */
static void open_list(GString *page, size_t rows, const char *what) {
    gv_html(page, "<details%s><summary>%s: %zu</summary>\n<table>", rows <= LONG_LIST ? " open" : "", what,
            rows);
}

bool gv_report_gaps(GString *page, const gv_report *report, GError **) {
    const gv_recording *recording = report->recording;
    gv_html(page,
            "<h2>Dropped frames</h2>\n<p>The recording holds %" G_GINT64_FORMAT " images, %" G_GINT64_FORMAT
            " readings of the gauges and %" G_GINT64_FORMAT " fields. ",
            gv_recording_rows(recording, GV_TABLE_FRAMES), gv_recording_rows(recording, GV_TABLE_GAUGES),
            gv_recording_rows(recording, GV_TABLE_FIELD));
    gv_html(page, "Frames dropped or lost: %s<b id=\"missing\">%" G_GINT64_FORMAT "</b>.</p>\n",
            gv_report_missing_estimated(report) ? "about " : "", gv_report_missing_frames(report));
    if (report->gaps->len == 0)
        return true;
    open_list(page, report->gaps->len, "Gaps");
    write_headings(page, report, "<th>Run</th><th>Frames</th><th>Count</th><th>Missing</th><th>Cause</th>");
    for (guint i = 0; i < report->gaps->len; i++)
        write_gap(page, report, &g_array_index(report->gaps, gv_gap, i));
    g_string_append(page, "</table></details>\n");
    return true;
}

static void write_change(GString *page, const cJSON *before, const cJSON *after, double seconds) {
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        const cJSON *old = gv_json_at(gv_json_at(before, "settings"), (*row)->key);
        const cJSON *new = gv_json_at(gv_json_at(after, "settings"), (*row)->key);
        if (!old || !new || cJSON_Compare(old, new, true))
            continue;
        g_autofree char *from = gv_json_print(old), *to = gv_json_print(new);
        gv_html(page, "<tr><td>%.3f</td><td>%s</td><td>%s</td><td>%s</td></tr>\n", seconds, (*row)->key, from,
                to);
    }
}

static bool write_changes(GString *page, const gv_report *report, GError **error) {
    gv_table_reader *table = gv_recording_table(report->recording, GV_TABLE_SETTINGS);
    if (gv_table_rows(table) < 2)
        return true;
    open_list(page, gv_table_rows(table) - 1, "Changes of settings");
    write_headings(page, report, "<th>Setting</th><th>From</th><th>To</th>");
    for (int64_t row = 1; row < gv_table_rows(table); row++) {
        int64_t time_ns = 0;
        g_autoptr(cJSON) before = gv_table_json(table, row - 1, error);
        g_autoptr(cJSON) after = before ? gv_table_json(table, row, error) : nullptr;
        if (!after || !gv_table_integer(table, row, "time_ns", &time_ns, error))
            return false;
        write_change(page, before, after, seconds_in(report, (double)time_ns));
    }
    g_string_append(page, "</table></details>\n");
    return true;
}

bool gv_report_events(GString *page, const gv_report *report, GError **error) {
    g_string_append(page, "<h2>Events</h2>\n");
    if (!write_changes(page, report, error))
        return false;
    open_list(page, report->events->len, "Events");
    write_headings(page, report, "<th>Event</th>");
    for (guint i = 0; i < report->events->len; i++) {
        const cJSON *event = report->events->pdata[i];
        bool routine = strcmp(gv_json_string(event, "level", ""), "info") == 0;
        gv_html(page, "<tr><td>%.3f</td><td class=\"%s\">%s</td></tr>\n",
                seconds_in(report, gv_json_number(event, "time_ns", 0)), routine ? "routine" : "missing",
                gv_json_string(event, "message", ""));
    }
    g_string_append(page, "</table></details>\n");
    return true;
}
