/* gvctl scale: millimetres from two points and the distance between them. */
#include "print.h"
#include "schema/settings.h"

static bool add_value(cJSON *patch, const char *key, const char *text, bool point, GError **error) {
    g_autofree char *assignment = g_strdup_printf(point && *text != '[' ? "%s=[%s]" : "%s=%s", key, text);
    return gv_settings_parse_assignment(patch, assignment, error);
}

static void show_scale(const cJSON *) {
    gv_print_row("scale", "set: results now come in millimetres too");
}

static bool run_scale(const gv_invocation *call, GError **error) {
    g_autoptr(cJSON) patch = cJSON_CreateObject();
    if (!add_value(patch, "scale.from", call->arguments[0], true, error) ||
        !add_value(patch, "scale.to", call->arguments[1], true, error) ||
        !add_value(patch, "scale.distance", call->arguments[2], false, error))
        return false;
    cJSON *request = gv_request_new("set");
    cJSON_AddItemToObject(request, "settings", g_steal_pointer(&patch));
    return gv_print_reply(call, request, show_scale, error);
}

const gv_subcommand gv_scale_subcommands[] = {
    {.name = "scale",
     .arguments = "X,Y X,Y MILLIMETRES",
     .min_arguments = 3,
     .max_arguments = 3,
     .summary = "Set the scale from two points and their distance",
     .details =
         "The points are pixels of the image, with y down, that lie in the specimen's plane. This sets "
         "scale.from, scale.to and scale.distance.",
     .run = run_scale},
    {0}};
