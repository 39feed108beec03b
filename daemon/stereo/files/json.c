/* rig.json. */
#include "schema/lens.h"
#include "stereo/files/readers.h"
#include "stereo/rig_file.h"

#include <string.h>

static bool read_matrix(const cJSON *rows, double numbers[9]) {
    return cJSON_IsArray(rows) && cJSON_GetArraySize(rows) == 3 && gv_json_numbers(rows->child, 3, numbers) &&
           gv_json_numbers(rows->child->next, 3, numbers + 3) &&
           gv_json_numbers(rows->child->next->next, 3, numbers + 6);
}

static bool read_camera(const cJSON *entry, gv_rig_camera *camera, GError **error) {
    double matrix[9], size[2];
    const char *model = gv_json_string(entry, "model", "opencv");
    if (strcmp(model, "opencv") != 0)
        return gv_fail(error, GV_ERROR_INVALID, "the lens model %s is not supported, only opencv", model);
    if (!read_matrix(gv_json_at(entry, "camera_matrix"), matrix))
        return gv_fail(error, GV_ERROR_INVALID,
                       "each camera needs a camera_matrix of three rows of three numbers");
    if (gv_json_numbers(gv_json_at(entry, "size"), 2, size))
        gv_rig_camera_set_size(camera, size[0], size[1]);
    return gv_rig_camera_set(camera, matrix, gv_json_at(entry, "distortion"), error);
}

bool gv_rig_from_json(const char *text, gv_rig *rig, GError **error) {
    g_autoptr(cJSON) root = gv_json_parse(text, strlen(text), error);
    if (!root)
        return false;
    const cJSON *cameras = gv_json_at(root, "cameras");
    if (!cJSON_IsArray(cameras) || !cameras->child || cJSON_GetArraySize(cameras) > 2)
        return gv_fail(error, GV_ERROR_INVALID, "\"cameras\" must list one camera or two");
    for (const cJSON *entry = cameras->child; entry; entry = entry->next)
        if (!read_camera(entry, &rig->cameras[rig->count++], error))
            return false;
    if (rig->count == 1)
        return true;
    double rotation[9], shift[3];
    if (!read_matrix(gv_json_at(root, "rotation"), rotation) ||
        !gv_json_numbers(gv_json_at(root, "translation"), 3, shift))
        return gv_fail(
            error, GV_ERROR_INVALID,
            "two cameras need a \"rotation\" of three rows of three numbers, and a \"translation\" of three");
    rig->motion = (gv_rigid){gv_matrix_of_rows(rotation), {shift[0], shift[1], shift[2]}};
    return true;
}

static cJSON *vector_json(gv_vec a) {
    return cJSON_CreateDoubleArray((double[]){a.x, a.y, a.z}, 3);
}

static cJSON *matrix_json(gv_mat m) {
    cJSON *rows = cJSON_CreateArray();
    cJSON_AddItemToArray(rows, vector_json(m.x));
    cJSON_AddItemToArray(rows, vector_json(m.y));
    cJSON_AddItemToArray(rows, vector_json(m.z));
    return rows;
}

static cJSON *camera_json(const gv_rig_camera *camera) {
    const gv_lens *lens = &camera->lens;
    int count = GV_K3 + 1;
    for (int i = count; i < GV_LENS_COEFFICIENTS; i++)
        count = lens->coefficients[i] != 0 ? GV_LENS_COEFFICIENTS : count;
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddItemToObject(
        entry, "camera_matrix",
        matrix_json((gv_mat){{lens->fx, camera->skew, lens->cx}, {0, lens->fy, lens->cy}, {0, 0, 1}}));
    cJSON_AddItemToObject(entry, "distortion", cJSON_CreateDoubleArray(lens->coefficients, count));
    if (camera->width > 0)
        cJSON_AddItemToObject(entry, "size", cJSON_CreateIntArray((int[]){camera->width, camera->height}, 2));
    return entry;
}

cJSON *gv_rig_to_json(const gv_rig *rig) {
    cJSON *root = cJSON_CreateObject(), *cameras = cJSON_AddArrayToObject(root, "cameras");
    for (int i = 0; i < rig->count; i++)
        cJSON_AddItemToArray(cameras, camera_json(&rig->cameras[i]));
    if (rig->count == 2) {
        cJSON_AddItemToObject(root, "rotation", matrix_json(rig->motion.rotation));
        cJSON_AddItemToObject(root, "translation", vector_json(rig->motion.shift));
    }
    return root;
}
