#include "stereo/calibrate/report.h"

#include "base/log.h"
#include "stereo/rig_file.h"

/* A parameter is weak past this deviation: a share of the focal length, and of the image's width. */
constexpr double WEAK_FOCAL = 0.003;
constexpr double WEAK_CENTRE = 0.002;

static void report_images(const gv_calibration *calibration, const char *const *paths, cJSON *root,
                          GString *text) {
    cJSON *images = cJSON_AddArrayToObject(root, "images");
    for (int k = 0; k < calibration->shot_count; k++) {
        const gv_shot *shot = &calibration->shots[k];
        for (int camera = 0; camera < calibration->rig.count; camera++) {
            g_autofree char *name = g_filename_display_basename(paths[2 * k + camera]);
            cJSON *image = cJSON_CreateObject();
            cJSON_AddItemToArray(images, image);
            cJSON_AddStringToObject(image, "name", name);
            cJSON_AddNumberToObject(image, "camera", camera);
            if (shot->dropped) {
                cJSON_AddStringToObject(image, "dropped", shot->dropped);
                continue;
            }
            cJSON_AddNumberToObject(image, "marks", shot->marks[camera]->len);
            cJSON_AddNumberToObject(image, "rms_px", shot->rms[camera]);
            g_string_append_printf(text, "%-32s %4u marks  %.3f px\n", name, shot->marks[camera]->len,
                                   shot->rms[camera]);
        }
    }
}

static void note_weak(cJSON *weak, int camera, const char *what, double deviation) {
    g_autofree char *name = g_strdup_printf("camera %d's %s", camera, what);
    cJSON_AddItemToArray(weak, cJSON_CreateString(name));
    gv_log(LOG_WARNING, "calibrate", "%s is weak, known to %.1f px at best; " GV_TILT_ADVICE, name,
           deviation);
}

static void report_camera(const gv_calibration *calibration, int camera, cJSON *entry, cJSON *weak,
                          GString *text) {
    static const char *const names[GV_FIT_CAMERA] = {"fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3"};
    const gv_rig_camera *own = &calibration->rig.cameras[camera];
    const gv_lens *lens = &own->lens;
    const double *deviations = calibration->deviations + camera * GV_FIT_CAMERA;
    const double matrix[] = {lens->fx, lens->fy, lens->cx, lens->cy};
    cJSON *uncertainty = cJSON_AddObjectToObject(entry, "uncertainty");
    g_string_append_printf(text, "camera %d\n", camera);
    for (int k = 0; k < GV_FIT_CAMERA; k++) {
        if (deviations[k] == 0)
            continue;
        cJSON_AddNumberToObject(uncertainty, names[k], deviations[k]);
        g_string_append_printf(text, "  %s %12.6g +- %.2g\n", names[k],
                               k < GV_FIT_DISTORTION ? matrix[k] : lens->coefficients[k - GV_FIT_DISTORTION],
                               deviations[k]);
    }
    double centre = MAX(deviations[GV_FIT_CX], deviations[GV_FIT_CY]);
    if (deviations[GV_FIT_FX] > WEAK_FOCAL * lens->fx)
        note_weak(weak, camera, "focal length", deviations[GV_FIT_FX]);
    if (centre > WEAK_CENTRE * own->width)
        note_weak(weak, camera, "principal point", centre);
}

static void report_pair(const gv_calibration *calibration, cJSON *root, GString *text) {
    const gv_rigid *motion = &calibration->rig.motion;
    double baseline = gv_norm(motion->shift), angle = gv_rotation_degrees(motion->rotation);
    cJSON_AddNumberToObject(root, "baseline_mm", baseline);
    cJSON_AddNumberToObject(root, "angle_deg", angle);
    cJSON *uncertainty = cJSON_AddObjectToObject(root, "uncertainty");
    cJSON_AddNumberToObject(uncertainty, "baseline_mm", calibration->baseline_deviation);
    cJSON_AddNumberToObject(uncertainty, "angle_deg", calibration->angle_deviation);
    cJSON_AddItemToObject(uncertainty, "rotation_rad",
                          cJSON_CreateDoubleArray(calibration->deviations + GV_FIT_TURN, 3));
    cJSON_AddItemToObject(uncertainty, "translation_mm",
                          cJSON_CreateDoubleArray(calibration->deviations + GV_FIT_SHIFT, 3));
    g_string_append_printf(text, "baseline %.3f +- %.2g mm, angle %.3f +- %.2g degrees\n", baseline,
                           calibration->baseline_deviation, angle, calibration->angle_deviation);
}

cJSON *gv_calibration_report(const gv_calibration *calibration, const char *const *paths, const char *target,
                             GString *text) {
    cJSON *root = gv_rig_to_json(&calibration->rig), *weak = cJSON_AddArrayToObject(root, "weak");
    cJSON_AddNumberToObject(root, "rms_px", calibration->rms);
    gv_json_put(root, "target.kind", cJSON_CreateString(target));
    gv_json_put(root, "target.pitch_mm", cJSON_CreateNumber(calibration->pitch));
    report_images(calibration, paths, root, text);
    int camera = 0;
    for (cJSON *entry = gv_json_at(root, "cameras")->child; entry; entry = entry->next)
        report_camera(calibration, camera++, entry, weak, text);
    if (calibration->rig.count == 2)
        report_pair(calibration, root, text);
    if (calibration->refines) {
        gv_json_put(root, "target.error_mm", cJSON_CreateNumber(calibration->target_error));
        g_string_append_printf(text,
                               "the dots lie %.4f mm from a perfect grid, which alone fits to %.3f px\n",
                               calibration->target_error, calibration->rms_unrefined);
    }
    g_string_append_printf(text, "error %.3f px rms\n", calibration->rms);
    return root;
}
