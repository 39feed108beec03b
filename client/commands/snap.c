/* gvctl snap: one frame and its Sobel image, saved as files. */
#include "base/image_array.h"
#include "formats/image_file.h"
#include "options.h"
#include "print.h"

#include <stdio.h>

static char *slot;
static gboolean force;

static bool write_array(const char *path, const gv_array *array, GError **error) {
    gv_image image = {.data = (void *)array->data};
    return gv_layout_from_array(array, &image.layout, error) && gv_image_file_write(path, &image, error);
}

static char *path_beside(const char *path, const char *label) {
    const char *ending = strrchr(path, '.');
    return g_strdup_printf("%.*s-%s%s", (int)(ending - path), path, label, ending);
}

static char *timed_path(const gv_array *image) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stem = g_date_time_format(now, "snap-%Y%m%d-%H%M%S");
    return g_strdup_printf("%s-%03d.%s", stem, g_date_time_get_microsecond(now) / 1000,
                           image->dtype == GV_U8 || image->dtype == GV_U16 ? "png" : "tif");
}

static bool check_free(const char *path, GError **error) {
    return force || !g_file_test(path, G_FILE_TEST_EXISTS) ||
           gv_fail(error, GV_ERROR_STATE, "%s exists. Choose another name, or give --force.", path);
}

static bool check_path(const char *path, GError **error) {
    if (!g_regex_match_simple("\\.(png|tiff?|pgm|npy)$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return gv_fail(error, GV_ERROR_INVALID, "%s must end in .png, .tif, .tiff, .pgm or .npy", path);
    g_autofree char *beside = path_beside(path, "sobel");
    return check_free(path, error) && check_free(beside, error);
}

static gv_wire_message *take_frame(gv_connection *daemon, GError **error) {
    int64_t index = 0;
    if (slot && !gv_option_integer("slot", slot, 0, G_MAXINT, &index, error))
        return nullptr;
    cJSON *request = gv_request_new("snap");
    if (slot)
        cJSON_AddNumberToObject(request, "slot", (double)index);
    return gv_connection_exchange(daemon, request, nullptr, error);
}

static void show_snap(const cJSON *reply, const gv_array *image) {
    gv_print_row("image", "%s (%zu x %zu)", gv_json_string(reply, "files.image", ""), image->shape[1],
                 image->shape[0]);
    if (gv_json_at(reply, "files.image_1"))
        gv_print_row("camera 1", "%s", gv_json_string(reply, "files.image_1", ""));
    gv_print_row("sobel", "%s", gv_json_string(reply, "files.sobel", ""));
    if (gv_json_at(reply, "mean_gradient"))
        gv_print_row("focus", "mean gradient %.4g, %.2f%% saturated",
                     gv_json_number(reply, "mean_gradient", 0),
                     100 * gv_json_number(reply, "saturated_fraction", 0));
    if (gv_json_at(reply, "slot"))
        gv_print_row("buffer", "%.0f", gv_json_number(reply, "slot", 0));
}

static bool run_snap(const gv_invocation *call, GError **error) {
    if (call->count && !check_path(call->arguments[0], error))
        return false;
    g_autoptr(gv_wire_message) reply = take_frame(call->daemon, error);
    if (!reply)
        return false;
    const gv_array *image = gv_array_list_find(&reply->arrays, "image");
    const gv_array *magnitude = gv_array_list_find(&reply->arrays, "magnitude");
    if (!image || !magnitude)
        return gv_fail(error, GV_ERROR_IO, "the daemon's reply lacks the frame or its Sobel image");
    g_autofree char *path = call->count ? g_strdup(call->arguments[0]) : timed_path(image);
    const gv_array *second = gv_array_list_find(&reply->arrays, gv_view_name(1));
    g_autofree char *beside = path_beside(path, "sobel"), *other = path_beside(path, "camera1");
    if (!check_path(path, error) ||
        (second && !(check_free(other, error) && write_array(other, second, error))) ||
        !write_array(path, image, error) || !write_array(beside, magnitude, error))
        return false;
    gv_json_put(reply->header, "files.image", cJSON_CreateString(path));
    gv_json_put(reply->header, "files.sobel", cJSON_CreateString(beside));
    if (second)
        gv_json_put(reply->header, "files.image_1", cJSON_CreateString(other));
    if (call->json)
        gv_print_json(reply->header);
    else
        show_snap(reply->header, image);
    return true;
}

static const GOptionEntry options[] = {
    {"slot", 0, 0, G_OPTION_ARG_STRING, &slot, "When stopped, capture into this buffer of the ring", "N"},
    {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace files that exist", nullptr},
    {0}};

const gv_subcommand gv_snap_subcommands[] = {
    {.name = "snap",
     .arguments = "[FILE]",
     .max_arguments = 1,
     .summary = "Save one frame and its Sobel image",
     .details =
         "Takes one frame, whether running or stopped, and saves it at full depth as PNG or TIFF, by the "
         "ending of FILE. Its Sobel image goes beside it, with -sobel in the name, and a second camera's "
         "with -camera1. Without FILE the name "
         "is made from the time.",
     .options = options,
     .completion = GV_COMPLETE_FILES,
     .run = run_snap},
    {0}};
