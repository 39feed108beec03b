#include "lab/verdict.h"

#include "schema/scale.h"

#include <math.h>

enum { LEAST_SUBSET = 21, MOST_SUBSET = 101, SPECKLES_ACROSS = 4, STEPS_ACROSS = 3 };
constexpr double WANTED_NOISE_PX = 0.01;
/* Good calibrations of real rigs leave up to about half of this. */
constexpr double POOR_EPIPOLAR_PX = 0.25;

/* Wide enough for a few speckles and for the noise, which falls in proportion to the subset's side. */
static int recommend_subset(const gv_findings *findings, int present) {
    double for_noise = present * gv_noise_floor_displacement(&findings->noise) / WANTED_NOISE_PX;
    double side = fmax(fmax(SPECKLES_ACROSS * findings->speckle.size, for_noise), LEAST_SUBSET);
    return (int)fmin(side, MOST_SUBSET) | 1;
}

G_GNUC_PRINTF(2, 3) static void advise(cJSON *advice, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cJSON_AddItemToArray(advice, cJSON_CreateString(text));
}

static void advise_on_image(cJSON *advice, const gv_speckle *speckle) {
    if (speckle->saturated > 0.005)
        advise(advice,
               "%.1f%% of the region is saturated: shorten the exposure, dim the light or remove the glare.",
               100 * speckle->saturated);
    if (speckle->contrast < 0.2)
        advise(advice,
               "The contrast is only %.0f%% of the camera's range: add light, lengthen the exposure or "
               "use a bolder pattern.",
               100 * speckle->contrast);
    if (speckle->edge_width > 5)
        advise(advice, "Edges are %.1f px wide: focus the lens, or close the aperture a little.",
               speckle->edge_width);
    else if (speckle->size > 10)
        advise(advice, "Speckles of %.0f px waste resolution: a finer pattern allows a smaller subset.",
               speckle->size);
    if (speckle->size < 2.5)
        advise(advice,
               "Speckles of %.1f px are too fine for the sensor: move closer or use a coarser pattern, "
               "aiming at 3 to 7 px.",
               speckle->size);
    if (speckle->coverage < 0.2 || speckle->coverage > 0.8)
        advise(advice, "%.0f%% of the pattern is dark: aim at about half.", 100 * speckle->coverage);
}

static void advise_on_camera(cJSON *advice, const cJSON *source) {
    const cJSON *feature = nullptr;
    cJSON_ArrayForEach(feature, gv_json_at(source, "automatic")) {
        const char *name = feature->valuestring;
        if (g_str_equal(name, "ExposureAuto"))
            advise(advice, "Automatic exposure (ExposureAuto) will change the brightness and the blur during "
                           "the test: set camera.exposure_us.");
        else if (g_str_equal(name, "GainAuto"))
            advise(advice, "Automatic gain (GainAuto) will change the brightness and the noise during the "
                           "test: set camera.gain.");
        else
            advise(advice, "%s will change the picture during the test: set it to Off in camera.features.",
                   name);
    }
    if (gv_json_at(source, "gamma"))
        advise(advice,
               "The camera's gamma of %.2g bends the grey scale, which correlation takes to be linear: set "
               "Gamma to 1, or "
               "turn it off, in camera.features.",
               gv_json_number(source, "gamma", 1));
    cJSON_ArrayForEach(feature, gv_json_at(source, "processing")) {
        advise(advice, "%s makes the camera alter its pictures: set it to false in camera.features.",
               feature->valuestring);
    }
}

static void advise_on_measurement(cJSON *advice, const gv_findings *findings) {
    double noise = gv_noise_floor_displacement(&findings->noise);
    if (!(findings->textured * findings->measured > 0))
        advise(advice, "No point could be measured: check that a lit, speckled specimen is in view.");
    else if (findings->measured < 0.95)
        advise(advice,
               "%.0f%% of the textured points failed at rest: improve the pattern there, or leave them "
               "out of the region.",
               100 * (1 - findings->measured));
    if (!gv_noise_floor_was_still(&findings->noise))
        advise(advice,
               "The specimen moved by %.2f px during the check. Uniform motion was taken out, but hold "
               "it still and check again.",
               findings->noise.motion);
    if (gv_noise_floor_strays(&findings->noise) > 0.04)
        advise(advice,
               "%.0f%% of the points are far noisier than the rest, as at a specimen's edge: keep to the "
               "speckle with correlation.region, polygons or a mask.",
               100 * gv_noise_floor_strays(&findings->noise));
    if (findings->epipolar > POOR_EPIPOLAR_PX)
        advise(advice, "Matches lie %.2f px from their epipolar lines: calibrate the cameras again.",
               findings->epipolar);
    if (noise > 2 * WANTED_NOISE_PX)
        advise(advice, "The noise of %.3f px is high: add light and lower the gain, or use a larger subset.",
               noise);
}

/* A figure that could not be measured is left out. */
G_GNUC_PRINTF(4, 5)
static void add_figure(cJSON *figures, const char *label, double value, const char *format, ...) {
    if (!isfinite(value))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cJSON *figure = cJSON_CreateObject();
    cJSON_AddStringToObject(figure, "label", label);
    cJSON_AddStringToObject(figure, "text", text);
    cJSON_AddItemToArray(figures, figure);
}

/* A gauge's strain is the difference of two displacements over its length. */
static void add_gauges(cJSON *result, cJSON *figures, const gv_settings *settings, double noise) {
    cJSON *gauges = cJSON_AddObjectToObject(result, "gauge_noise_microstrain");
    for (const cJSON *gauge = gv_settings_json(settings, "gauges")->child; gauge; gauge = gauge->next) {
        double from[2] = {}, to[2] = {};
        gv_json_numbers(gv_json_at(gauge, "from"), 2, from);
        gv_json_numbers(gv_json_at(gauge, "to"), 2, to);
        double microstrain = 1e6 * M_SQRT2 * noise / hypot(to[0] - from[0], to[1] - from[1]);
        const char *name = gv_json_string(gauge, "name", "");
        cJSON_AddNumberToObject(gauges, name, microstrain);
        add_figure(figures, "gauge noise", microstrain, "about %.0f microstrain on %s", microstrain, name);
    }
}

static void add_stereo(cJSON *result, cJSON *figures, const gv_findings *findings) {
    double um[3];
    for (int axis = 0; axis < 3; axis++)
        um[axis] = 1e3 * gv_noise_floor_in_space(&findings->noise, axis);
    if (!isfinite(um[2]))
        return;
    cJSON_AddItemToObject(result, "noise_um", cJSON_CreateDoubleArray(um, 3));
    cJSON_AddNumberToObject(result, "epipolar_px", findings->epipolar);
    add_figure(figures, "in 3-D", um[2], "%.2g, %.2g and %.2g micrometres in u, v and w", um[0], um[1],
               um[2]);
    add_figure(figures, "calibration", findings->epipolar, "matches lie %.3f px from their epipolar lines",
               findings->epipolar);
}

static void add_figures(cJSON *result, const gv_findings *findings, const gv_settings *settings) {
    const gv_speckle *speckle = &findings->speckle;
    double noise = gv_noise_floor_displacement(&findings->noise),
           micrometres = 1e3 * noise * gv_scale_of(settings);
    double strain = 1e6 * gv_noise_floor_strain(&findings->noise);
    cJSON *figures = cJSON_AddArrayToObject(result, "figures");
    add_figure(figures, "focus", speckle->edge_width, "edges %.1f px wide", speckle->edge_width);
    add_figure(figures, "saturation", speckle->saturated, "%.2f%% of the region", 100 * speckle->saturated);
    add_figure(figures, "contrast", speckle->contrast, "%.0f%% of the range", 100 * speckle->contrast);
    add_figure(figures, "speckle size", speckle->size, "%.1f px", speckle->size);
    add_figure(figures, "coverage", speckle->coverage, "%.0f%% dark", 100 * speckle->coverage);
    add_figure(figures, "measured", findings->measured,
               "%.1f%% of the textured points; %.0f%% of the region has texture", 100 * findings->measured,
               100 * findings->textured);
    add_figure(figures, "noise floor", noise, "%.4f px with subset %d", noise, gv_settings_subset(settings));
    add_figure(figures, "in real units", micrometres, "%.3g micrometres", micrometres);
    add_stereo(result, figures, findings);
    add_figure(figures, "strain noise", strain, "%.0f microstrain over a virtual gauge of %.0f px", strain,
               findings->gauge_size);
    add_gauges(result, figures, settings, noise);
}

cJSON *gv_verdict(const gv_findings *findings, const gv_settings *settings) {
    const gv_speckle *speckle = &findings->speckle;
    int present = gv_settings_subset(settings), subset = recommend_subset(findings, present);
    const struct {
        const char *path;
        double value;
    } numbers[] = {{"frames", findings->frames},
                   {"subset", present},
                   {"step", gv_settings_int(settings, "correlation.step")},
                   {"edge_width_px", speckle->edge_width},
                   {"saturated", speckle->saturated},
                   {"contrast", speckle->contrast},
                   {"speckle_size_px", speckle->size},
                   {"coverage", speckle->coverage},
                   {"textured", findings->textured},
                   {"measured", findings->measured},
                   {"noisy_share", gv_noise_floor_strays(&findings->noise)},
                   {"motion_px", findings->noise.motion},
                   {"noise_px", gv_noise_floor_displacement(&findings->noise)},
                   {"noise_microstrain", 1e6 * gv_noise_floor_strain(&findings->noise)},
                   {"bias_microstrain", 1e6 * gv_noise_floor_strain_bias(&findings->noise)},
                   {"gauge_size_px", findings->gauge_size},
                   {"recommended.subset", subset},
                   {"recommended.step", round((double)subset / STEPS_ACROSS)}};
    cJSON *result = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        gv_json_put(result, numbers[i].path,
                    isfinite(numbers[i].value) ? cJSON_CreateNumber(numbers[i].value) : cJSON_CreateNull());
    /* A size that is set stops subsets from fitting themselves, so clients offer it only to replace another.
     */
    gv_json_put(result, "recommended.keep_auto",
                cJSON_CreateBool(!cJSON_IsNumber(gv_settings_json(settings, "correlation.subset"))));
    cJSON_AddBoolToObject(result, "still", gv_noise_floor_was_still(&findings->noise));
    add_figures(result, findings, settings);
    cJSON *advice = cJSON_AddArrayToObject(result, "advice");
    advise_on_camera(advice, findings->source);
    const cJSON *second = cJSON_GetArrayItem(gv_json_at(findings->source, "cameras"), 1);
    if (second && !advice->child)
        advise_on_camera(advice, second);
    advise_on_image(advice, speckle);
    advise_on_measurement(advice, findings);
    cJSON_AddBoolToObject(result, "ready", !advice->child);
    return result;
}
