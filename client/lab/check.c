/* gvctl check: the daemon's verdict on the set-up. */
#include "lab/check.h"

#include "options.h"
#include "print.h"

#include <stdio.h>

static char *frames_text;

cJSON *gv_check_run(gv_connection *daemon, int frames, GError **error) {
    cJSON *request = gv_request_new("check");
    cJSON_AddNumberToObject(request, "frames", frames);
    g_autoptr(cJSON) reply = gv_connection_ask(daemon, request, error);
    cJSON *result = cJSON_DetachItemFromObjectCaseSensitive(reply, "check");
    if (reply && !result)
        gv_error_set(error, GV_ERROR_IO, "the daemon's reply lacks the check");
    return result;
}

static void show_check(const cJSON *reply) {
    const cJSON *item = nullptr;
    cJSON_ArrayForEach(item, gv_json_at(reply, "check.figures")) {
        gv_print_row(gv_json_string(item, "label", ""), "%s", gv_json_string(item, "text", ""));
    }
    double step = gv_json_number(reply, "check.recommended.step", 0);
    if (cJSON_IsTrue(gv_json_at(reply, "check.recommended.keep_auto")))
        gv_print_row("recommended", "gvctl set correlation.step=%.0f", step);
    else
        gv_print_row("recommended", "gvctl set correlation.subset=%.0f correlation.step=%.0f",
                     gv_json_number(reply, "check.recommended.subset", 0), step);
    puts(cJSON_IsTrue(gv_json_at(reply, "check.ready")) ? "\nNothing needs changing." : "\nTo change:");
    cJSON_ArrayForEach(item, gv_json_at(reply, "check.advice")) {
        g_autofree char *plain = gv_format_plain(cJSON_IsString(item) ? item->valuestring : "");
        printf("- %s\n", plain);
    }
}

static bool run_check(const gv_invocation *call, GError **error) {
    int64_t count = GV_CHECK_FRAMES;
    if (frames_text && !gv_option_integer("frames", frames_text, 2, 100, &count, error))
        return false;
    cJSON *request = gv_request_new("check");
    cJSON_AddNumberToObject(request, "frames", (double)count);
    return gv_print_reply(call, request, show_check, error);
}

static const GOptionEntry options[] = {
    {"frames", 0, 0, G_OPTION_ARG_STRING, (void *)&frames_text, "Take this many frames, not 6", "N"}, {0}};

const gv_subcommand gv_check_subcommands[] = {
    {.name = "check",
     .summary = "Judge focus, lighting, speckle and noise before a test",
     .details =
         "Takes a few frames of the specimen at rest, and reports focus, saturation, speckle size and "
         "coverage, and the noise floor in pixels and microstrain. It recommends a subset and a step, and "
         "says what to change. A run and its reference are untouched. Later recordings hold the result for "
         "their report.",
     .options = options,
     .run = run_check},
    {0}};
