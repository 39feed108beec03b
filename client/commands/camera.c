/* gvctl camera: the daemon's cameras, and the GenICam features of the open one. */
#include "print.h"

#include <stdio.h>

static int which = -1;
static const GOptionEntry options[] = {
    {"camera", 0, 0, G_OPTION_ARG_INT, &which, "Of two cameras, only this one: 0 or 1", "N"}, {0}};

static cJSON *camera_request(const char *action, const char *feature) {
    cJSON *request = gv_request_new("camera");
    cJSON_AddStringToObject(request, "action", action);
    if (which != -1)
        cJSON_AddNumberToObject(request, "camera", which);
    if (feature)
        cJSON_AddStringToObject(request, "name", feature);
    return request;
}

static void show_cameras(const cJSON *reply) {
    static const char *const columns[] = {"id", "vendor", "model", "serial", "address", "protocol", nullptr};
    const cJSON *cameras = gv_json_at(reply, "cameras");
    if (cJSON_GetArraySize(cameras))
        gv_print_table(cameras, columns);
    else
        puts("No camera was found. `gvctl doctor` checks the network and USB permissions.");
}

static bool run_list(const gv_invocation *call, GError **error) {
    return gv_print_reply(call, camera_request("list", nullptr), show_cameras, error);
}

static bool mentions(const cJSON *feature, const char *word) {
    return strcasestr(gv_json_string(feature, "name", ""), word) ||
           strcasestr(gv_json_string(feature, "category", ""), word);
}

static bool run_features(const gv_invocation *call, GError **error) {
    g_autoptr(cJSON) reply = gv_connection_ask(call->daemon, camera_request("features", nullptr), error);
    if (!reply)
        return false;
    cJSON *chosen = cJSON_CreateArray();
    cJSON *feature;
    cJSON_ArrayForEach(feature, gv_json_at(reply, "features")) {
        if (!call->count || mentions(feature, call->arguments[0]))
            cJSON_AddItemToArray(chosen, cJSON_Duplicate(feature, true));
    }
    gv_json_put(reply, "features", chosen);
    if (call->json) {
        gv_print_json(reply);
        return true;
    }
    cJSON_ArrayForEach(feature, chosen) {
        g_autofree char *range = gv_format_range(feature);
        if (*range)
            cJSON_AddStringToObject(feature, "range", range);
    }
    gv_print_table(chosen, (const char *[]){"name", "type", "access", "value", "range", nullptr});
    return true;
}

static void show_feature(const cJSON *reply) {
    const cJSON *feature = gv_json_at(reply, "feature");
    g_autofree char *value = gv_format_value(gv_json_at(feature, "value"));
    g_autofree char *range = gv_format_range(feature);
    gv_print_row(gv_json_string(feature, "name", "?"), "%s%s%s%s", value, *range ? "  (" : "", range,
                 *range ? ")" : "");
}

static bool run_get(const gv_invocation *call, GError **error) {
    return gv_print_reply(call, camera_request("get", call->arguments[0]), show_feature, error);
}

/* The value travels as text: only the camera knows whether "1" is a number, a string or an entry's name. */
static bool run_set(const gv_invocation *call, GError **error) {
    g_auto(GStrv) pair =
        call->count == 2 ? g_strdupv(call->arguments) : g_strsplit(call->arguments[0], "=", 2);
    if (g_strv_length(pair) != 2)
        return gv_fail(error, GV_ERROR_INVALID, "no value was given. Usage: gvctl camera set FEATURE VALUE");
    cJSON *request = camera_request("set", pair[0]);
    cJSON_AddStringToObject(request, "value", pair[1]);
    return gv_print_reply(call, request, show_feature, error);
}

static bool run_execute(const gv_invocation *call, GError **error) {
    return gv_print_done(call, camera_request("execute", call->arguments[0]), "executed", error);
}

static bool run_trigger(const gv_invocation *call, GError **error) {
    return gv_print_done(call, gv_request_new("trigger"), "triggered", error);
}

const gv_subcommand gv_camera_subcommands[] = {
    {.name = "camera list", .summary = "List the cameras that the daemon's machine can see", .run = run_list},
    {.name = "camera features",
     .arguments = "[WORD]",
     .max_arguments = 1,
     .summary = "List the camera's features with values and ranges",
     .details =
         "Lists the GenICam features of the open camera with their values and ranges; with WORD, those whose "
         "name or category holds it.",
     .options = options,
     .run = run_features},
    {.name = "camera get",
     .arguments = "FEATURE",
     .min_arguments = 1,
     .max_arguments = 1,
     .summary = "Read one feature",
     .options = options,
     .run = run_get},
    {.name = "camera set",
     .arguments = "FEATURE VALUE",
     .min_arguments = 1,
     .max_arguments = 2,
     .summary = "Write one feature, and show what the camera made of it",
     .options = options,
     .run = run_set},
    {.name = "camera execute",
     .arguments = "FEATURE",
     .min_arguments = 1,
     .max_arguments = 1,
     .summary = "Run a command feature, such as TriggerSoftware",
     .options = options,
     .run = run_execute},
    {.name = "trigger",
     .summary = "Take one frame from a camera that waits for a software trigger",
     .run = run_trigger},
    {0}};
