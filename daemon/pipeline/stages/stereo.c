#include "pipeline/stages/stereo.h"

#include "stereo/rig_settings.h"

#include <string.h>

bool gv_stereo_check(const gv_settings *settings, GError **error) {
    static const char *const one_camera[] = {"lens.file", "lens.camera_matrix", "scale.distance",
                                             "correlation.sectors"};
    for (size_t i = 0; i < G_N_ELEMENTS(one_camera); i++) {
        const cJSON *value = gv_settings_json(settings, one_camera[i]);
        if (cJSON_IsArray(value) ? value->child != nullptr : !cJSON_IsNull(value))
            return gv_fail(error, GV_ERROR_INVALID,
                           "%s: is for one camera, and cannot go with stereo.calibration", one_camera[i]);
    }
    if (gv_settings_choice(settings, "correlation.description") == GV_EULERIAN)
        return gv_fail(error, GV_ERROR_INVALID,
                       "correlation.description: eulerian cannot go with stereo.calibration");
    return gv_rig_from_settings(settings, &(gv_rig){}, error);
}

bool gv_stereo_read_rig(const gv_stage_spec *spec, gv_rig *rig, GError **error) {
    g_autofree char *name = gv_rig_name(spec->settings);
    if (!gv_rig_from_settings(spec->settings, rig, error))
        return false;
    for (const gv_rig_camera *camera = rig->cameras; camera < rig->cameras + 2; camera++)
        if (camera->width > 0 && (camera->width != spec->shape.width || camera->height != spec->shape.height))
            return gv_fail(error, GV_ERROR_INVALID,
                           "%s does not fit these images: it is for %dx%d, and they are %dx%d", name,
                           camera->width, camera->height, spec->shape.width, spec->shape.height);
    return true;
}

/* Whatever the specimen does, the other camera sees it shifted and sheared. */
void gv_stereo_adapt_solver(gv_solver_params *solver) {
    solver->start = GV_START_PREDICTED;
    if (solver->model != GV_MODEL_QUADRATIC && solver->model != GV_MODEL_AUTO)
        solver->model = GV_MODEL_AFFINE;
}

/* Their sizes come first. */
GBytes *gv_stereo_join_states(GBytes *const *states, int count) {
    size_t total = (size_t)count * sizeof(uint64_t), at = total;
    bool whole = true;
    for (int i = 0; i < count; i++) {
        whole &= states[i] != nullptr;
        total += states[i] ? g_bytes_get_size(states[i]) : 0;
    }
    uint8_t *joined = whole ? g_malloc(total) : nullptr;
    for (int i = 0; joined && i < count; i++) {
        uint64_t size = g_bytes_get_size(states[i]);
        memcpy(joined + (size_t)i * sizeof size, &size, sizeof size);
        memcpy(joined + at, g_bytes_get_data(states[i], nullptr), size);
        at += size;
    }
    for (int i = 0; i < count; i++)
        g_bytes_unref(states[i]);
    return joined ? g_bytes_new_take(joined, total) : nullptr;
}

bool gv_stereo_split_state(GBytes *state, GBytes **states, int count, GError **error) {
    size_t total = 0, at = (size_t)count * sizeof(uint64_t);
    const uint8_t *bytes = g_bytes_get_data(state, &total);
    int found = 0;
    for (; found < count && at <= total; found++) {
        uint64_t size = 0;
        memcpy(&size, bytes + (size_t)found * sizeof size, sizeof size);
        if (size > total - at)
            break;
        /* A copy, since a solver reads its state as aligned words. */
        states[found] = g_bytes_new(bytes + at, size);
        at += size;
    }
    if (found == count && at == total)
        return true;
    while (found > 0)
        g_clear_pointer(&states[--found], g_bytes_unref);
    return gv_fail(error, GV_ERROR_INVALID, "the solver state is not that of two cameras");
}
