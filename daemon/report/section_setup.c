/* The report's tables of the hardware and analysis parameters, after the iDICs Good Practices Guide. */
#include "report/section_stereo.h"

#include <math.h>
#include <string.h>

static const char *setting(const gv_report *report, const char *key) {
    return gv_settings_string(report->settings, key);
}

static void length_row(GString *page, const gv_report *report, const char *label, double pixels) {
    if (isnan(report->mm_per_px))
        gv_html_row(page, label, "%.4g px", pixels);
    else
        gv_html_row(page, label, "%.3g px, %.3g mm", pixels, pixels * report->mm_per_px);
}

static void camera_row(GString *page, const gv_report *report) {
    const char *model = gv_json_string(report->document, "source.model", "");
    if (*setting(report, "report.camera") || !*model)
        gv_html_given_row(page, "Camera", setting(report, "report.camera"), "report.camera");
    else
        gv_html_row(page, "Camera", "%s %s, serial number %s",
                    gv_json_string(report->document, "source.vendor", ""), model,
                    gv_json_string(report->document, "source.serial", "unknown"));
}

static void scale_rows(GString *page, const gv_report *report) {
    double scale = report->mm_per_px;
    if (isnan(scale)) {
        gv_html_given_row(page, "Field of view and image scale", "", "scale.from, scale.to, scale.distance");
        return;
    }
    gv_html_row(page, "Field of view", "%.4g × %.4g mm", report->layout.width * scale,
                report->layout.height * scale);
    gv_html_row(page, "Image scale", "%.5g px/mm, from two points %g mm apart", 1 / scale,
                gv_settings_number(report->settings, "scale.distance"));
}

static void rate_row(GString *page, const gv_report *report) {
    if (!isnan(report->timing.rate_hz))
        gv_html_row(page, "Image acquisition rate", "%.4g Hz on average", report->timing.rate_hz);
    else if (!gv_timing_known(&report->timing) && report->timing.frames > 0)
        gv_html_given_row(page, "Image acquisition rate", "", "source.times, when the images are analysed");
}

static bool exposure_changed(const gv_report *report, double first, bool *changed, GError **error) {
    for (guint i = 0; i < report->events->len; i++)
        if (strcmp(gv_json_string(report->events->pdata[i], "type", ""), "camera_feature") == 0)
            *changed |= gv_json_number(report->events->pdata[i], "exposure_us", first) != first;
    double asked = gv_json_number(report->document, "settings.camera.exposure_us", 0);
    for (int64_t row = 0; row < gv_recording_rows(report->recording, GV_TABLE_SETTINGS); row++) {
        g_autoptr(cJSON) later = gv_recording_settings(report->recording, row, error);
        if (!later)
            return false;
        if (gv_json_number(later, "generation", 0) > gv_json_number(report->document, "generation", 0))
            *changed |= gv_json_number(later, "settings.camera.exposure_us", 0) != asked ||
                        gv_json_number(later, "source.exposure_us", first) != first;
    }
    return true;
}

static bool is_automatic(const gv_report *report, const char *feature) {
    const cJSON *name = nullptr;
    cJSON_ArrayForEach(name, gv_json_at(report->document, "source.automatic")) {
        if (g_strcmp0(cJSON_GetStringValue(name), feature) == 0)
            return true;
    }
    return false;
}

/* As the camera reported them, which need not be as they were asked for. */
static bool exposure_rows(GString *page, const gv_report *report, GError **error) {
    double exposure = gv_json_number(report->document, "source.exposure_us", 0);
    double gamma = gv_json_number(report->document, "source.gamma", 0);
    bool changed = false, automatic = is_automatic(report, "ExposureAuto");
    if (exposure > 0 && !exposure_changed(report, exposure, &changed, error))
        return false;
    if (exposure > 0)
        gv_html_row(page, "Exposure", "%s%g µs%s%s", automatic ? "automatic, " : "", exposure,
                    automatic || changed ? " at the start" : "", changed ? "; changed during the test" : "");
    if (is_automatic(report, "GainAuto"))
        gv_html_row(page, "Gain", "automatic");
    if (gamma > 0)
        gv_html_row(page, "Gamma", "%g", gamma);
    return true;
}

bool gv_report_hardware(GString *page, const gv_report *report, GError **error) {
    const gv_image_layout *layout = &report->layout;
    double distance = gv_settings_number(report->settings, "report.distance");
    double speckle = report->check ? gv_json_number(report->check, "speckle_size_px", NAN) : NAN;
    g_autofree char *stand_off = isnan(distance) ? g_strdup("") : g_strdup_printf("%g mm", distance);
    g_string_append(page, "<h2>Hardware parameters</h2>\n<table class=\"facts\">\n");
    camera_row(page, report);
    gv_html_row(page, "Image resolution", "%d × %d px, %d bits", layout->width, layout->height,
                layout->bits ? layout->bits : 8 * (int)gv_dtype_size(layout->dtype));
    gv_html_given_row(page, "Lens and focal length", setting(report, "report.lens"), "report.lens");
    gv_html_given_row(page, "Aperture", setting(report, "report.aperture"), "report.aperture");
    if (!gv_report_is_stereo(report)) {
        scale_rows(page, report);
        gv_html_row(page, "Stereo angle", "none: one camera");
    } else if (!gv_report_rig_rows(page, report, error)) {
        return false;
    }
    gv_html_given_row(page, "Stand-off distance", stand_off, "report.distance");
    rate_row(page, report);
    if (!exposure_rows(page, report, error))
        return false;
    gv_html_given_row(page, "Patterning technique", setting(report, "report.pattern"), "report.pattern");
    if (isnan(speckle))
        gv_html_given_row(page, "Pattern feature size", "", "gvctl check measures it");
    else
        length_row(page, report, "Pattern feature size", speckle);
    g_string_append(page, "</table>\n");
    return true;
}

int gv_report_gauge_size(const gv_report *report) {
    const gv_settings *settings = report->settings;
    return (gv_settings_int(settings, "strain.window") - 1) * gv_settings_int(settings, "correlation.step") +
           gv_settings_subset(settings);
}

static void strain_rows(GString *page, const gv_report *report) {
    const gv_table_reader *fields = gv_recording_table(report->recording, GV_TABLE_FIELD);
    if (!fields || !gv_array_list_find(gv_table_columns(fields), "exx"))
        return;
    int window = gv_settings_int(report->settings, "strain.window");
    gv_html_row(page, "Strain window", "%d × %d points, fitted by least squares", window, window);
    length_row(page, report, "Virtual strain gauge size", gv_report_gauge_size(report));
    gv_html_row(page, "Strain formulation", "%s in the field; gauges give engineering strain",
                setting(report, "strain.measure"));
}

static void lens_row(GString *page, const gv_report *report) {
    g_autofree char *matrix = gv_json_print(gv_settings_json(report->settings, "lens.camera_matrix"));
    g_autofree char *distortion = gv_json_print(gv_settings_json(report->settings, "lens.distortion"));
    if (gv_report_is_stereo(report))
        gv_report_stereo_analysis_rows(page, report);
    else if (strcmp(matrix, "null") == 0)
        gv_html_row(page, "Lens distortion", "not corrected");
    else
        gv_html_row(page, "Lens distortion", "corrected with the matrix %s and the coefficients %s", matrix,
                    distortion);
}

bool gv_report_analysis(GString *page, const gv_report *report, GError **) {
    const gv_settings *settings = report->settings;
    g_autofree char *creator = gv_recording_creator(report->recording);
    double smoothing = gv_settings_number(settings, "correlation.smoothing");
    g_string_append(page, "<h2>Analysis parameters</h2>\n<table class=\"facts\">\n");
    gv_html_row(page, "Software", "%s, %s back end (%s)", creator ? creator : "gpuvisiond",
                gv_json_string(report->document, "backend", ""),
                gv_json_string(report->document, "device", ""));
    if (isnan(smoothing))
        gv_html_row(page, "Image filtering",
                    "Gaussian, sigma 0.7 px, or up to 2 px if the reference is noisy");
    else if (smoothing > 0)
        gv_html_row(page, "Image filtering", "Gaussian, sigma %g px", smoothing);
    else
        gv_html_row(page, "Image filtering", "none");
    length_row(page, report, "Subset size", gv_settings_subset(settings));
    if (cJSON_IsString(gv_settings_json(settings, "correlation.subset")))
        gv_html_row(page, "Subset adaptation", "from 15 px in a neck to 127 px on weak texture");
    length_row(page, report, "Step size", gv_settings_int(settings, "correlation.step"));
    const char *model = setting(report, "correlation.model");
    gv_html_row(page, "Subset shape function", "%s",
                g_str_equal(model, "auto") ? "affine; quadratic where the field curves" : model);
    gv_html_row(page, "Matching criterion", "zero-normalised sum of squared differences; ZNCC at least %g",
                gv_settings_number(settings, "correlation.min_zncc"));
    gv_html_row(page, "Interpolant", "%s", setting(report, "correlation.interpolation"));
    gv_html_row(page, "Reference updates", "%s; %s description", setting(report, "correlation.reference"),
                setting(report, "correlation.description"));
    strain_rows(page, report);
    gv_html_row(page, "Filtering of results",
                "none in space or time; failed points are left out, not filled in");
    lens_row(page, report);
    g_string_append(page, "</table>\n");
    if (gv_recording_rows(report->recording, GV_TABLE_SETTINGS) > 1)
        g_string_append(page,
                        "<p class=\"warning\">Settings changed during the recording. These are the first; "
                        "the changes are listed under Events.</p>\n");
    return true;
}
