/* The report's section on probes: their history, their extremes, and each line's profile at a few moments. */
#include "report/sections.h"

#include "base/array_values.h"
#include "report/chart.h"
#include "report/probe_history.h"
#include "schema/quantities.h"

enum { MOMENTS = 5 };

typedef struct {
    const gv_report *report;
    const gv_probe_history *history;
    char **names;
    size_t quantity;
    gv_shown shown;
} probed;

static gv_array_summary over_time(const gv_probe_history *history, size_t probe, size_t quantity,
                                  int statistic) {
    return gv_array_summarise(&(gv_array){
        .dtype = GV_F32, 1, {history->rows}, gv_probe_history_of(history, probe, quantity, statistic)});
}

/* That of export.quantity, or else whichever normal strain is the greater. */
static size_t choose_quantity(const gv_probe_history *history, const gv_settings *settings) {
    const gv_quantity *wanted =
        gv_quantity_find(GV_STAGE_FIELD, gv_settings_string(settings, "export.quantity"));
    size_t chosen = 0;
    double greatest = -1;
    for (size_t i = 0; i < history->quantities; i++) {
        const char *name = history->quantity_names[i];
        if (gv_quantity_find(GV_STAGE_FIELD, name) == wanted)
            return i;
        for (size_t probe = 0; g_strv_contains(GV_CHOICES("exx", "eyy"), name) && probe < history->probes;
             probe++) {
            gv_array_summary mean = over_time(history, probe, i, GV_PROBE_MEAN);
            chosen = fmax(-mean.min, mean.max) > greatest ? i : chosen;
            greatest = fmax(greatest, fmax(-mean.min, mean.max));
        }
    }
    return chosen;
}

static void write_history(GString *page, const probed *self) {
    const gv_probe_history *history = self->history;
    g_autofree gv_chart_line *lines = g_new(gv_chart_line, history->probes);
    for (size_t i = 0; i < history->probes; i++)
        lines[i] = (gv_chart_line){self->names[i], history->rows, history->time,
                                   .y = gv_probe_history_of(history, i, self->quantity, GV_PROBE_MEAN)};
    gv_chart_draw(page, &(gv_chart){gv_report_time_label(self->report), self->shown.label, 1,
                                    self->shown.factor, lines, (int)history->probes});
    gv_html(page,
            "<table><tr><th>Probe</th><th>Kind</th><th>Least %s</th><th>Greatest</th><th>Greatest spread</th>"
            "<th>Measured, on average</th><th>At worst</th></tr>\n",
            self->shown.label);
    const cJSON *probe = gv_settings_json(self->report->settings, "probes")->child;
    for (size_t i = 0; i < history->probes; i++, probe = probe->next) {
        gv_array_summary measured = over_time(history, i, self->quantity, GV_PROBE_MEASURED);
        gv_html(page,
                "<tr><td>%s</td><td>%s</td><td>%.4g</td><td>%.4g</td><td>%.4g</td><td>%.0f%%</td><td>%.0f%%"
                "</td></tr>\n",
                self->names[i],
                gv_json_at(probe, "point")  ? "point"
                : gv_json_at(probe, "line") ? "line"
                                            : "area",
                self->shown.factor * over_time(history, i, self->quantity, GV_PROBE_MIN).min,
                self->shown.factor * over_time(history, i, self->quantity, GV_PROBE_MAX).max,
                self->shown.factor * over_time(history, i, self->quantity, GV_PROBE_SD).max,
                floor(100 * measured.mean + 1e-3), floor(100 * measured.min + 1e-3));
    }
    g_string_append(page,
                    "</table>\n<p class=\"note\">A line or an area is charted by the mean of its measured "
                    "part, and its spread is one standard deviation over that part.");
    if ((int64_t)history->rows < gv_fields_count(history->fields))
        gv_html(page, " These are %zu evenly spaced fields; CSV export has all.", history->rows);
    g_string_append(page, "</p>\n");
}

static bool write_profile(GString *page, const probed *self, const char *name, size_t line, GError **error) {
    const gv_probe_history *history = self->history;
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    gv_chart_line lines[MOMENTS];
    gv_probe_readings readings = {};
    int count = (int)MIN(MOMENTS, history->rows);
    for (int i = 0; i < count; i++) {
        int64_t row = (i + 1) * gv_fields_count(history->fields) / count - 1;
        const gv_stored_field *field = gv_fields_read(history->fields, row, error);
        if (!field || !gv_probe_readings_of(&field->result.arrays, &field->result.attributes, &readings))
            return false;
        size_t bytes = readings.samples * sizeof(float);
        lines[i] = (gv_chart_line){
            isnan(field->seconds) ? g_strdup_printf("frame %" G_GINT64_FORMAT, field->key.seq)
                                  : g_strdup_printf("%.5g s", field->seconds),
            readings.samples, .x = g_memdup2(gv_probe_places(&readings, line, GV_PLACE_DISTANCE), bytes),
            .y = g_memdup2(gv_probe_profile(&readings, line, self->quantity), bytes)};
        g_ptr_array_add(held, (void *)lines[i].name);
        g_ptr_array_add(held, (void *)lines[i].x);
        g_ptr_array_add(held, (void *)lines[i].y);
    }
    g_autofree char *label = g_strdup_printf("Distance in the reference (%s)", readings.distance_unit);
    gv_html(page, "<h3>Along “%s”</h3>\n", name);
    gv_chart_draw(page, &(gv_chart){label, self->shown.label, 1, self->shown.factor, lines, count});
    return true;
}

bool gv_report_probes(GString *page, const gv_report *report, GError **error) {
    g_autoptr(gv_probe_history) history = gv_probe_history_new(report->test->fields, report->settings);
    if (history->rows == 0)
        return true;
    while (history->done < history->rows)
        if (!gv_probe_history_advance(history, error))
            return false;
    g_auto(GStrv) names = gv_list_texts(report->settings, "probes", "name");
    size_t quantity = choose_quantity(history, report->settings), line = 0;
    probed self = {report, history, names, quantity,
                   gv_shown_as(history->quantity_names[quantity], history->units[quantity], NAN)};
    g_string_append(page, "<h2>Probes</h2>\n");
    write_history(page, &self);
    for (const cJSON *probe = gv_settings_json(report->settings, "probes")->child; probe; probe = probe->next)
        if (gv_json_at(probe, "line") &&
            !write_profile(page, &self, gv_json_string(probe, "name", ""), line++, error))
            return false;
    return true;
}
