/* The report's sections on stress against strain, and on the gauges and channels over time. */
#include "report/sections.h"

#include "base/array_values.h"
#include "lab/channel_set.h"
#include "recording/cycle_totals.h"
#include "report/chart.h"
#include "report/section_tensile.h"

#include <math.h>

constexpr double RIGHT_ANGLE_COSINE = 0.09; /* within five degrees */

/* The gauge's extent in pixels along x and y. */
static void gauge_vector(const gv_report *report, int index, double vector[2]) {
    const cJSON *gauge = cJSON_GetArrayItem(gv_settings_json(report->settings, "gauges"), index);
    double from[2] = {}, to[2] = {};
    gv_json_numbers(gv_json_at(gauge, "from"), 2, from);
    gv_json_numbers(gv_json_at(gauge, "to"), 2, to);
    vector[0] = to[0] - from[0];
    vector[1] = to[1] - from[1];
}

static double furthest(const float *values, size_t rows) {
    int64_t row = gv_furthest_row(values, rows);
    return row < 0 ? NAN : values[row];
}

static const gv_curve *find_transverse(const gv_report *report, int axial) {
    double along[2], other[2];
    gauge_vector(report, axial, along);
    for (int i = 0; i < (int)report->curves->gauges->len; i++) {
        gauge_vector(report, i, other);
        if (fabs(along[0] * other[0] + along[1] * other[1]) <
            RIGHT_ANGLE_COSINE * hypot(along[0], along[1]) * hypot(other[0], other[1]))
            return gv_curve_at(report->curves->gauges, i);
    }
    return nullptr;
}

bool gv_report_load(GString *page, const gv_report *report, GError **error) {
    const gv_curves *curves = report->curves;
    double peak = furthest(curves->stress, curves->rows);
    g_string_append(page, "<h2>Stress against strain</h2>\n");
    if (isnan(peak) || curves->gauges->len == 0) {
        gv_html(page, "<p class=\"missing\">Not available: %s.</p>\n",
                curves->gauges->len == 0 ? "the recording has no gauges"
                                         : "it needs a force channel and a cross-section (specimen.area)");
        gv_report_no_tensile(report->summary);
        return true;
    }
    int index = 0;
    if (!gv_curves_axial(curves, report->settings, &index, error))
        return false;
    const gv_curve *axial = gv_curve_at(curves->gauges, index), *transverse = find_transverse(report, index);
    bool changed = gv_dimensions_at(report->dimensions, 0) != gv_dimensions_at(report->dimensions, INT64_MAX);
    g_autofree char *origin = gv_list_index(report->settings, "load.channels", GV_STRESS_CHANNEL) >= 0
                                  ? g_strdup("The stress is the machine's own.")
                                  : g_strdup_printf("The stress is on a cross-section of %g mm²%s.",
                                                    gv_settings_number(report->settings, "specimen.area"),
                                                    changed ? " at the end" : "");
    gv_tensile_input input = {
        {curves->rows, curves->stress, axial->values, transverse ? transverse->values : nullptr},
        axial->name,
        transverse ? transverse->name : nullptr,
        origin};
    gv_report_tensile(page, report->summary, &input, report->settings);
    return true;
}

static void write_cycles(GString *page, const gv_cycle_total *cycles) {
    gv_html(page, "<td>%s%" G_GINT64_FORMAT, cycles->has_gap ? "at least " : "", cycles->recorded);
    if (cycles->has_gap)
        g_string_append(page, " (the readings have a gap)");
    if (cycles->last != cycles->recorded)
        gv_html(page, "; %" G_GINT64_FORMAT " since the last reference", cycles->last);
    g_string_append(page, "</td>");
}

static void write_gauge_row(GString *page, const gv_report *report, int index, const gv_cycle_total *cycles) {
    const gv_curve *gauge = gv_curve_at(report->curves->gauges, index);
    size_t rows = report->curves->rows;
    gv_array_summary strain = gv_array_summarise(&(gv_array){.dtype = GV_F32, 1, {rows}, gauge->values});
    double vector[2];
    gauge_vector(report, index, vector);
    double length = hypot(vector[0], vector[1]);
    gv_html(page, "<tr><td>%s</td><td>%.1f px", gauge->name, length);
    if (!isnan(report->mm_per_px))
        gv_html(page, ", %.4g mm", length * report->mm_per_px);
    gv_html(page, "</td><td>%.4f</td><td>%.4f</td>", 100 * strain.min, 100 * strain.max);
    write_cycles(page, cycles);
    gv_html(page, "<td>%zu</td></tr>\n", rows - strain.count);
}

static bool write_gauges(GString *page, const gv_report *report, GError **error) {
    const gv_curves *curves = report->curves;
    int count = (int)curves->gauges->len;
    g_autofree gv_cycle_total *cycles = g_new0(gv_cycle_total, count);
    if (!gv_cycle_totals_read(report->recording, count, cycles, error))
        return false;
    g_autofree gv_chart_line *lines = g_new(gv_chart_line, count);
    for (int i = 0; i < count; i++)
        lines[i] = (gv_chart_line){gv_curve_at(curves->gauges, i)->name, curves->rows, curves->time,
                                   .y = gv_curve_at(curves->gauges, i)->values};
    gv_chart_draw(page,
                  &(gv_chart){gv_report_time_label(report), "Engineering strain (%)", 1, 100, lines, count});
    g_string_append(page,
                    "<table><tr><th>Gauge</th><th>Length</th><th>Least strain (%)</th><th>Greatest strain "
                    "(%)</th><th>Cycles</th><th>Frames lost</th></tr>\n");
    for (int i = 0; i < count; i++)
        write_gauge_row(page, report, i, &cycles[i]);
    g_string_append(page, "</table>\n");
    return true;
}

bool gv_report_gauges(GString *page, const gv_report *report, GError **error) {
    const gv_curves *curves = report->curves;
    if (curves->rows == 0)
        return true;
    g_string_append(page, "<h2>Gauges and channels</h2>\n");
    if (curves->gauges->len > 0 && !write_gauges(page, report, error))
        return false;
    for (int i = 0; i < (int)curves->channels->len; i++) {
        const gv_curve *channel = gv_curve_at(curves->channels, i);
        g_autofree char *label =
            g_strdup_printf(*channel->unit ? "%s (%s)" : "%s%s", channel->name, channel->unit);
        gv_chart_line line = {channel->name, curves->rows, curves->time, .y = channel->values};
        if (isnan(furthest(channel->values, curves->rows)))
            gv_html(page, "<p class=\"warning\">The channel “%s” has no value at any frame.</p>\n",
                    channel->name);
        else
            gv_chart_draw(page, &(gv_chart){gv_report_time_label(report), label, 1, 1, &line, 1});
    }
    return true;
}
