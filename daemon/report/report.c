#include "report/report.h"

#include "report/section_stereo.h"
#include "schema/evaluation.h"
#include "schema/scale.h"

#include <math.h>
#include <string.h>

static const char STYLE[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1c2127;background:#fff;max-width:860px;margin:2rem auto;"
    "padding:0 1rem;overflow-wrap:anywhere}"
    "h1{font-size:1.7rem;margin-bottom:.2rem}h2{font-size:1.15rem;margin-top:2.2rem;border-bottom:2px solid "
    "#1c2127;break-after:avoid}.sub,figcaption,.note{color:#555e68}.note{font-size:.9rem}"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
    "th,td{text-align:left;vertical-align:top;padding:.25rem .8rem .25rem 0;border-bottom:1px solid #e2e5e9}"
    "th{font-weight:600}.facts th{width:34%}.missing{color:#9a5b00}"
    ".warning{background:#fff4e0;border-left:4px solid #e69f00;padding:.5rem .8rem}"
    ".results{display:flex;flex-wrap:wrap;gap:.8rem;margin:1rem 0}"
    ".results div{flex:1;min-width:11rem;background:#f2f5f8;padding:.6rem .9rem;border-radius:6px}"
    ".results b{display:block;font-size:1.5rem}"
    "figure{margin:1rem 0;break-inside:avoid}img{max-width:100%}"
    ".wide{text-align:center}.wide img{width:80%}.pictures{display:grid;grid-template-columns:1fr "
    "1fr;gap:.6rem}"
    "figcaption{text-align:center;font-size:.9rem}figcaption span{margin:0 .5rem}"
    "figcaption i{display:inline-block;width:1.2rem;height:3px;margin-right:.35rem;vertical-align:middle}"
    "svg text{font-size:13px;fill:#333}.mid{text-anchor:middle}.end{text-anchor:end}"
    ".grid{stroke:#e2e5e9}.axis{stroke:#555;fill:none}"
    ".line{fill:none;stroke-width:1.8;stroke-linejoin:round;stroke-linecap:round}.guide{stroke-dasharray:6 "
    "5}.mark{stroke-width:9}.value{white-space:nowrap}h3{font-size:1rem;break-after:avoid}";

GString *gv_report_begin(const char *title) {
    GString *page = g_string_new(nullptr);
    gv_html(page,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>%s: test report</title>\n",
            title);
    g_string_append_printf(page, "<style>%s</style></head><body>\n", STYLE);
    gv_html(page, "<h1>%s</h1>\n", title);
    return page;
}

char *gv_report_end(GString *page) {
    g_string_append(page, "<p class=\"note\">Written by gpuvisiond " GV_VERSION ".</p></body></html>\n");
    g_autofree char *text = g_string_free(page, false);
    return g_utf8_make_valid(text, -1);
}

static void write_subtitle(GString *page, const gv_report *report) {
    const char *specimen = gv_settings_string(report->settings, "report.specimen");
    const gv_timing *timing = &report->timing;
    g_autoptr(GDateTime) began = g_date_time_new_from_unix_utc(timing->began_ns / 1000000000);
    g_autofree char *date = began && timing->frames > 0
                                ? g_date_time_format(began, timing->live ? "%F %T UTC" : "analysed %F %T UTC")
                                : nullptr;
    gv_html(page, "<p class=\"sub\">%s%s%s; %" G_GINT64_FORMAT " frames", specimen, *specimen ? "; " : "",
            date ? date : "undated", timing->frames);
    if (!isnan(timing->duration_s))
        gv_html(page, timing->duration_s < 1e3 ? " in %.4g s" : " in %.0f s", timing->duration_s);
    gv_html(page, ", %s%" G_GINT64_FORMAT " missing. Two-dimensional digital image correlation.</p>\n",
            gv_report_missing_estimated(report) ? "about " : "", gv_report_missing_frames(report));
}

static void warn(GString *page, const char *text) {
    if (text)
        gv_html(page, "<p class=\"warning\">%s</p>\n", text);
}

static bool write_warnings(GString *page, const gv_report *report, GError **) {
    if (strcmp(gv_json_string(report->document, "settings.source.type", ""), "simulator") == 0 &&
        strcmp(gv_json_string(report->document, "source.type", ""), "export") != 0)
        warn(page, "The images were simulated: this is no real test.");
    warn(page, gv_recording_caveats(report->recording));
    for (guint i = 0; i < report->events->len; i++)
        if (strcmp(gv_json_string(report->events->pdata[i], "type", ""), "resume") == 0)
            warn(page, gv_json_string(report->events->pdata[i], "message", nullptr));
    warn(page, gv_dimensions_warning(report->document));
    g_autofree char *missed = report->feed ? gv_load_feed_missed_peak(report->feed) : nullptr;
    warn(page, missed);
    warn(page, report->feed ? gv_load_feed_aligned(report->feed) : nullptr);
    return true;
}

static void write_one_cameras_limit(GString *page, const gv_report *report) {
    double distance = gv_settings_number(report->settings, "report.distance");
    g_string_append(page,
                    "<li>One camera reads out-of-plane motion as "
                    "strain. Unless the lens is telecentric, a specimen that moves towards it appears to "
                    "stretch in all directions, by that motion over the stand-off distance");
    gv_html(page, ": 0.1 mm at %g mm reads as %.0f microstrain.</li>\n", isnan(distance) ? 500 : distance,
            1e5 / (isnan(distance) ? 500 : distance));
}

static bool write_limits(GString *page, const gv_report *report, GError **) {
    g_string_append(page, "<h2>Limits of this measurement</h2>\n<ul>");
    (gv_report_is_stereo(report) ? gv_report_stereo_limits : write_one_cameras_limit)(page, report);
    g_string_append(
        page, "<li>No extensometer class is claimed: that takes a calibration of this set-up against a "
              "traceable standard.</li>\n"
              "<li>Stated errors are those of the fits. They leave out the load cell, the cross-section, "
              "the clocks and out-of-plane motion.</li>\n");
    g_autofree char *axes = gv_axes_describe(report->settings);
    if (gv_axes_in_use(report->settings))
        gv_html(page, "<li>Fields and probes are in these axes: %s", axes);
    else
        g_string_append(page, "<li>In every picture and number " GV_AXES_CONVENTION);
    g_string_append(page, ". Tension is positive.</li></ul>\n");
    return true;
}

static GPtrArray *read_events(const gv_recording *recording, GError **error) {
    gv_table_reader *log = gv_recording_table(recording, GV_TABLE_LOG);
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    for (int64_t row = 0; row < gv_table_rows(log); row++) {
        int64_t time_ns = 0;
        cJSON *event =
            gv_table_integer(log, row, "time_ns", &time_ns, error) ? gv_table_json(log, row, error) : nullptr;
        if (!event)
            return nullptr;
        cJSON_AddNumberToObject(event, "time_ns", (double)time_ns);
        g_ptr_array_add(events, event);
    }
    return g_steal_pointer(&events);
}

char *gv_report_page(const gv_evaluation *test, const char *title, cJSON *summary, GError **error) {
    static gv_report_section *const sections[] = {write_warnings,     gv_report_load,     gv_report_gauges,
                                                  gv_report_probes,   gv_report_fields,   gv_report_noise,
                                                  gv_report_hardware, gv_report_analysis, write_limits,
                                                  gv_report_gaps,     gv_report_events};
    const gv_recording *recording = test->stored.recording;
    g_autoptr(GPtrArray) events = read_events(recording, error);
    g_autoptr(GArray) gaps = events ? gv_recording_gaps(recording, error) : nullptr;
    gv_report report = {recording,
                        test->stored.settings,
                        test->stored.document,
                        test->curves,
                        events,
                        gaps,
                        .mm_per_px = gv_scale_of(test->stored.settings),
                        .dimensions = test->dimensions,
                        .timing = test->timing,
                        .feed = test->stored.feed,
                        .summary = summary,
                        .test = test};
    if (!gaps || !gv_recording_layout(recording, GV_TABLE_REFERENCE, &report.layout, error))
        return nullptr;
    for (guint i = 0; i < events->len; i++)
        if (cJSON_IsObject(gv_json_at(events->pdata[i], "check")))
            report.check = gv_json_at(events->pdata[i], "check");

    g_autoptr(GString) page = gv_report_begin(title);
    write_subtitle(page, &report);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (!sections[i](page, &report, error))
            return nullptr;
    return gv_report_end(g_steal_pointer(&page));
}
