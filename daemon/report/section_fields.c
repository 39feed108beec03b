/* The report's pictures of the field, and its noise floor. */
#include "report/sections.h"

#include "base/array_values.h"
#include "compute/noise_floor.h"
#include "pipeline/field_values.h"
#include "report/results.h"
#include "schema/quantities.h"

#include <math.h>

enum { CANDIDATES = 24, NOISE_FIELDS = 6 };

static gv_table_reader *table_of(const gv_report *report, gv_table_id table) {
    return gv_recording_table(report->recording, table);
}

static bool summarise_row(const gv_report *report, int64_t row, size_t *measured, double *spread,
                          GError **error) {
    gv_array u, v;
    if (!gv_table_cell(table_of(report, GV_TABLE_FIELD), row, "u", &u, error) ||
        !gv_table_cell(table_of(report, GV_TABLE_FIELD), row, "v", &v, error))
        return false;
    gv_array_summary x = gv_array_summarise(&u), y = gv_array_summarise(&v);
    *measured = x.count;
    *spread = hypot(x.max - x.min, y.max - y.min);
    return true;
}

/* Of fields spread through the test, the most deformed that still has most of its points. */
static bool find_most_deformed(const gv_report *report, int64_t *best, GError **error) {
    int64_t last = gv_recording_rows(report->recording, GV_TABLE_FIELD) - 1;
    size_t most_measured = 0;
    double widest = -1;
    *best = last;
    for (int i = 0; i <= CANDIDATES; i++) {
        size_t measured = 0;
        double spread = 0;
        if (!summarise_row(report, last * i / CANDIDATES, &measured, &spread, error))
            return false;
        most_measured = MAX(most_measured, measured);
        if (2 * measured >= most_measured && spread > widest) {
            widest = spread;
            *best = last * i / CANDIDATES;
        }
    }
    return true;
}

/* The first field from the moment of the greatest stress on, or -1 without a stress. */
static bool find_peak_load(const gv_report *report, int64_t *row, GError **error) {
    int64_t peak = gv_furthest_row(report->curves->stress, report->curves->rows);
    gv_table_reader *gauges = table_of(report, GV_TABLE_GAUGES);
    gv_row_key key;
    *row = -1;
    if (peak < 0)
        return true;
    if (!gv_table_key(gauges ? gauges : table_of(report, GV_TABLE_CHANNELS), peak, &key, error) ||
        !gv_table_seek(table_of(report, GV_TABLE_FIELD), key, row, error))
        return false;
    *row = MIN(*row, gv_recording_rows(report->recording, GV_TABLE_FIELD) - 1);
    return true;
}

static bool write_picture(GString *page, gv_overlay *overlay, GError **error) {
    double low = NAN, high = NAN;
    gv_range_cover(overlay->values, &low, &high);
    overlay->scale = gv_colour_scale_fitted(overlay->settings, low, high);
    g_autoptr(GBytes) png = gv_overlay_draw(overlay, error);
    if (!png)
        return false;
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(png, nullptr), g_bytes_get_size(png));
    gv_html(page, "<img alt=\"%s, %s\" src=\"data:image/png;base64,", overlay->values->name,
            overlay->caption);
    g_string_append(g_string_append(page, encoded), "\">\n");
    return true;
}

static bool write_pictures(GString *page, const gv_report *report, int64_t row, const char *moment,
                           GError **error) {
    g_auto(gv_field_picture) picture = {};
    gv_overlay *overlay = &picture.overlay;
    if (!gv_field_picture_read(&picture, report->test, row, error))
        return false;
    gv_html(page, "<p>%s, on the %s image:</p>\n<div class=\"%s\">", moment,
            overlay->deformed ? "deformed" : "reference",
            2 * report->layout.width > 3 * report->layout.height ? "wide" : "pictures");
    const gv_quantity *chosen =
        gv_quantity_find(GV_STAGE_FIELD, gv_settings_string(report->settings, "export.quantity"));
    bool ok = true;
    for (const gv_quantity *each = gv_quantities; ok && each->name; each++) {
        if (!(each->uses & GV_IN_REPORT) && each != chosen)
            continue;
        overlay->values = each->in_mm ? gv_array_list_find(overlay->arrays, each->in_mm) : nullptr;
        overlay->values = overlay->values ? overlay->values : gv_array_list_find(overlay->arrays, each->name);
        ok = !overlay->values || !gv_array_is_of_points(overlay->values) ||
             write_picture(page, overlay, error);
    }
    g_string_append(page, "</div>\n");
    return ok;
}

static bool has_points(const gv_report *report) {
    return gv_fields_count(report->test->fields) > 0;
}

bool gv_report_fields(GString *page, const gv_report *report, GError **error) {
    if (!has_points(report) || gv_recording_rows(report->recording, GV_TABLE_REFERENCE) == 0)
        return true;
    int64_t peak = -1, deformed = 0;
    if (!find_peak_load(report, &peak, error) || !find_most_deformed(report, &deformed, error))
        return false;
    g_string_append(page, "<h2>Key fields</h2>\n");
    bool near_peak = peak >= 0 && ABS(deformed - peak) * CANDIDATES <=
                                      gv_recording_rows(report->recording, GV_TABLE_FIELD);
    return (peak < 0 || write_pictures(page, report, peak, "At the greatest stress", error)) &&
           (near_peak || write_pictures(page, report, deformed, "Near the greatest deformation", error));
}

/* Over the first fields that are not the reference's own, for as long as the specimen rests. */
static bool measure_early_noise(const gv_report *report, gv_noise_floor *noise, int *fields, GError **error) {
    for (int64_t row = 0;
         row < gv_recording_rows(report->recording, GV_TABLE_FIELD) && *fields < NOISE_FIELDS; row++) {
        gv_row_key key;
        int64_t reference = -1;
        gv_field field;
        if (!gv_table_key(table_of(report, GV_TABLE_FIELD), row, &key, error) ||
            !gv_table_find(table_of(report, GV_TABLE_REFERENCE), key, &reference, error) ||
            !gv_results_field(report->recording, row, &field, error))
            return false;
        if (reference >= 0)
            continue;
        gv_noise_floor with_this = *noise;
        gv_noise_floor_add(&with_this, &field);
        if (*fields > 0 && !gv_noise_floor_was_still(&with_this))
            break;
        *noise = with_this;
        ++*fields;
    }
    return true;
}

static void write_noise(GString *page, const gv_report *report, double pixels, double microstrain,
                        double bias, const double space_um[3]) {
    g_string_append(page, "<table class=\"facts\">\n");
    if (isnan(report->mm_per_px))
        gv_html_row(page, "Displacement", "%.2g px", pixels);
    else
        gv_html_row(page, "Displacement", "%.2g px, %.2g µm", pixels, 1e3 * pixels * report->mm_per_px);
    if (!isnan(space_um[2]))
        gv_html_row(page, "Displacement in space", "%.2g, %.2g and %.2g µm in u, v and w", space_um[0],
                    space_um[1], space_um[2]);
    if (!isnan(microstrain))
        gv_html_row(page, "Strain in the field", "%.0f microstrain", microstrain);
    if (!isnan(bias))
        gv_html_row(page, "Bias of strain", "%.0f microstrain", bias);
    g_string_append(page, "</table>\n<p class=\"note\">One standard deviation of a typical point (from the "
                          "median), after taking "
                          "out uniform motion. ");
}

/* A check describes this test only if the specimen rested and the subsets were the same. */
static bool check_applies(const gv_report *report) {
    const cJSON *check = report->check;
    return check && cJSON_IsTrue(gv_json_at(check, "still")) &&
           cJSON_IsNumber(gv_json_at(check, "noise_px")) &&
           gv_json_number(check, "subset", 0) == gv_settings_subset(report->settings) &&
           gv_json_number(check, "gauge_size_px", 0) == gv_report_gauge_size(report);
}

bool gv_report_noise(GString *page, const gv_report *report, GError **error) {
    double space_um[3] = {NAN, NAN, NAN};
    g_string_append(page, "<h2>Noise floor</h2>\n");
    if (check_applies(report)) {
        const cJSON *check = report->check;
        gv_json_numbers(gv_json_at(check, "noise_um"), 3, space_um);
        write_noise(page, report, gv_json_number(check, "noise_px", NAN),
                    gv_json_number(check, "noise_microstrain", NAN),
                    gv_json_number(check, "bias_microstrain", NAN), space_um);
        gv_html(page, "Measured by <code>gvctl check</code> on %.0f still frames.</p>\n",
                gv_json_number(check, "frames", 0));
        return true;
    }
    gv_noise_floor noise = {};
    int fields = 0;
    if (has_points(report) && !measure_early_noise(report, &noise, &fields, error))
        return false;
    if (isnan(gv_noise_floor_displacement(&noise))) {
        g_string_append(
            page, "<p class=\"missing\">Not measured: run <code>gvctl check</code> before the test.</p>\n");
        return true;
    }
    bool still = gv_noise_floor_was_still(&noise);
    for (int axis = 0; axis < 3; axis++)
        space_um[axis] = 1e3 * gv_noise_floor_in_space(&noise, axis);
    write_noise(page, report, gv_noise_floor_displacement(&noise), 1e6 * gv_noise_floor_strain(&noise),
                still ? 1e6 * gv_noise_floor_strain_bias(&noise) : NAN, space_um);
    if (still)
        gv_html(page,
                "Measured on the first %d of the recorded fields, with the specimen nearly at rest.</p>\n",
                fields);
    else
        g_string_append(page,
                        "Measured on the first recorded field. The specimen had already moved, so this is an "
                        "upper bound: run <code>gvctl check</code> before the test.</p>\n");
    return true;
}
