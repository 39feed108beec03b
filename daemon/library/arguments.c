/* Checks what callers give, and words failures for them. */
#include "library/private.h"

#include "base/image_array.h"
#include "stereo/rig_settings.h"

#include <string.h>

static_assert((int)GPUVISION_UINT8 == GV_U8 && (int)GPUVISION_FLOAT16 == GV_F16 &&
              GPUVISION_FLOAT64 + 1 == GV_DTYPE_COUNT);

const char *gpuvision_version(void) {
    return GV_VERSION;
}

bool gv_library_fail(gpuvision_error *error, const GError *cause) {
    if (error) {
        g_strlcpy(error->code, gv_error_name(cause), sizeof error->code);
        g_strlcpy(error->message, cause->message, sizeof error->message);
    }
    return false;
}

gv_settings *gv_library_settings(const char *json, GError **error) {
    static const char stages[] = "{\"pipeline\": [\"correlation\", \"strain\", \"gauges\"]}";
    g_autoptr(cJSON) under = gv_json_parse(stages, strlen(stages), error);
    g_autoptr(gv_settings) defaults = gv_settings_defaults();
    g_autoptr(gv_settings) base = under ? gv_settings_patch(defaults, under, error) : nullptr;
    if (!base || !json)
        return g_steal_pointer(&base);
    g_autoptr(cJSON) patch = gv_json_parse(json, strlen(json), error);
    if (!patch)
        g_prefix_error(error, "settings: ");
    return gv_calibration_files_apply(patch ? gv_settings_patch(base, patch, error) : nullptr, error);
}

bool gv_library_array(const gpuvision_array *given, const char *name, gv_array *array, GError **error) {
    if (!given || !given->data)
        return gv_fail(error, GV_ERROR_INVALID, "%s: it has no data", name);
    if ((unsigned)given->type >= GV_DTYPE_COUNT)
        return gv_fail(error, GV_ERROR_INVALID, "%s: %d is no gpuvision_type", name, (int)given->type);
    if (given->rank < 0 || given->rank > GV_ARRAY_MAX_RANK)
        return gv_fail(error, GV_ERROR_INVALID, "%s: its rank must be from 0 to %d, not %d", name,
                       GV_ARRAY_MAX_RANK, given->rank);
    *array = (gv_array){name, "", (gv_dtype)given->type, given->rank, .data = given->data};
    memcpy(array->shape, given->shape, (size_t)given->rank * sizeof *given->shape);
    size_t element = gv_dtype_size(array->dtype);
    return ((uintptr_t)given->data % element == 0 && given->pitch % element == 0) ||
           gv_fail(error, GV_ERROR_INVALID, "%s: its data and its pitch must be aligned for %s", name,
                   gv_dtype_word(array->dtype));
}

static void prefix_shape(GError **error, const gv_array *array) {
    g_autoptr(GString) shape = g_string_new(nullptr);
    for (int axis = 0; axis < array->rank; axis++)
        g_string_append_printf(shape, "%s%zu", axis ? ", " : "", array->shape[axis]);
    g_prefix_error(error, "%s: its shape is [%s], but ", array->name, shape->str);
}

bool gv_library_image(const gpuvision_array *given, const char *name, gv_image *image, GError **error) {
    gv_array array;
    if (!gv_library_array(given, name, &array, error))
        return false;
    if (!gv_layout_from_array(&array, &image->layout, error)) {
        prefix_shape(error, &array);
        return false;
    }
    if (given->pitch && given->pitch < image->layout.stride)
        return gv_fail(error, GV_ERROR_INVALID, "%s: its pitch of %zu bytes is less than a row's %zu", name,
                       given->pitch, image->layout.stride);
    image->layout.stride = MAX(image->layout.stride, given->pitch);
    image->data = (void *)given->data;
    return true;
}
