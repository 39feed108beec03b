/* What the report says of two cameras, where it would say something else of one. */
#include "report/section_stereo.h"

#include "stereo/rig_settings.h"

bool gv_report_is_stereo(const gv_report *report) {
    return gv_settings_hold_rig(report->settings);
}

bool gv_report_rig_rows(GString *page, const gv_report *report, GError **error) {
    gv_rig rig;
    if (!gv_rig_from_settings(report->settings, &rig, error))
        return false;
    const cJSON *second = cJSON_GetArrayItem(gv_json_at(report->document, "source.cameras"), 1);
    if (*gv_json_string(second, "model", ""))
        gv_html_row(page, "Camera 1", "%s %s, serial number %s", gv_json_string(second, "vendor", ""),
                    gv_json_string(second, "model", ""), gv_json_string(second, "serial", "unknown"));
    gv_html_row(page, "Stereo angle", "%.1f°, with a baseline of %.1f mm",
                acos(fmin(rig.motion.rotation.z.z, 1)) * 180 / G_PI, gv_norm(rig.motion.shift));
    const char *file = gv_json_string(report->document, "settings.stereo.calibration", "");
    gv_html_row(page, "Calibration", "%s%sfocal lengths of %.0f and %.0f px", file, *file ? ": " : "",
                rig.cameras[0].lens.fx, rig.cameras[1].lens.fx);
    return true;
}

void gv_report_stereo_analysis_rows(GString *page, const gv_report *report) {
    gv_html_row(page, "Lens distortion", "corrected by the calibration");
    gv_html_row(page, "Epipolar error", "at most %g px",
                gv_settings_number(report->settings, "stereo.max_epipolar"));
    gv_html_row(page, "Axes", "%s",
                gv_settings_choice(report->settings, "axes.frame") == GV_AXES_CAMERA
                    ? "camera 0's; z points away from it"
                    : "x and y in the best-fit plane of the reference shape; z points away from the cameras");
}

void gv_report_stereo_limits(GString *page, const gv_report *report) {
    int bumps = 0;
    for (guint i = 0; i < report->events->len; i++)
        bumps += g_str_equal(gv_json_string(report->events->pdata[i], "type", ""), "bump");
    if (bumps > 0)
        g_string_append(
            page, "<li class=\"warning\">A camera may have been bumped during this test: see Events.</li>\n");
    g_string_append(
        page,
        "<li>Every length rests on the calibration, whose error is not in the stated uncertainties.</li>\n");
    if (cJSON_IsNull(gv_settings_json(report->settings, "stereo.fixed")))
        g_string_append(
            page, "<li>No fixed patch was watched, so a camera that turned towards or away from the other "
                  "would have gone unseen, and read as motion in depth.</li>\n");
}
