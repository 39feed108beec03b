/* The report of a test that only the testing machine has measured. */
#include "report/report.h"

#include "base/log.h"
#include "formats/text_units.h"
#include "lab/load_file.h"
#include "report/chart.h"
#include "report/section_tensile.h"
#include "report/sections.h"

#include <math.h>

/* NULL for NULL. */
static float *scaled(const double *values, size_t rows, double factor) {
    float *result = values ? g_new(float, rows) : nullptr;
    for (size_t row = 0; values && row < rows; row++)
        result[row] = (float)(values[row] * factor);
    return result;
}

/* Some machines repeat the last strain once the extensometer is off. */
static void drop_held_end(float *strain, size_t rows) {
    enum { LEAST_HELD = 10 };
    size_t first = rows - 1;
    while (first > 0 && strain[first - 1] == strain[rows - 1])
        first--;
    for (size_t row = first + 1; rows - first >= LEAST_HELD && row < rows; row++)
        strain[row] = NAN;
}

static void draw_history(GString *page, const gv_load_file *file, const float *stress) {
    gv_chart_line line = {"stress", file->rows, file->time, .y = stress};
    g_string_append(page, "<h2>Stress over time</h2>\n");
    gv_chart_draw(page, &(gv_chart){"Time (s)", "Engineering stress (MPa)", 1, 1, &line, 1});
}

char *gv_report_machine_page(const char *path, const char *title, const gv_settings *settings, cJSON *summary,
                             GError **error) {
    g_autoptr(gv_load_file) file = gv_load_file_read(path, settings, true, error);
    if (!file)
        return nullptr;
    gv_log(LOG_INFO, "load", "%s has %zu rows: %s", path, file->rows, file->how);
    gv_unit unit = gv_unit_named(file->unit);
    double given = gv_settings_number(settings, "specimen.area"), area = isnan(given) ? file->area : given;
    bool is_force = unit.measures == GV_MEASURES_FORCE;
    if (is_force && isnan(area)) {
        gv_error_set(error, GV_ERROR_INVALID,
                     "specimen.area: give the cross-section in mm², since %s has forces", path);
        return nullptr;
    }
    g_autofree float *stress = scaled(file->load, file->rows, is_force ? unit.factor / area : 1);
    g_autofree float *strain = scaled(file->strain, file->rows, 1);
    drop_held_end(strain, file->rows);
    g_autofree float *transverse = scaled(file->transverse, file->rows, 1);
    g_autofree char *origin = is_force ? g_strdup_printf("The stress is on a cross-section of %g mm²%s.",
                                                         area, isnan(given) ? ", as the file states" : "")
                                       : g_strdup("The stress is the machine's own.");
    const char *specimen = gv_settings_string(settings, "report.specimen");
    GString *page = gv_report_begin(title);
    gv_html(page, "<p class=\"sub\">%s%s%zu rows of a testing machine's export: %s.</p>\n", specimen,
            *specimen ? "; " : "", file->rows, file->how);
    g_string_append(page, "<h2>Stress against strain</h2>\n");
    gv_tensile_input input = {{file->rows, stress, strain, transverse},
                              "strain",
                              transverse ? "transverse strain" : nullptr,
                              origin};
    gv_report_tensile(page, summary, &input, settings);
    if (file->time)
        draw_history(page, file, stress);
    return gv_report_end(page);
}
