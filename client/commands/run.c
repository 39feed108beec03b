/* The subcommands that steer a run: start, stop, reference, tare and memory. */
#include "options.h"
#include "print.h"

static char *count;

static bool run_start(const gv_invocation *call, GError **error) {
    int64_t frames = 0;
    if (count && !gv_option_integer("count", count, 1, G_MAXINT, &frames, error))
        return false;
    cJSON *request = gv_request_new("start");
    if (count)
        cJSON_AddNumberToObject(request, "count", (double)frames);
    return gv_print_done(call, request, "started", error);
}

static bool run_stop(const gv_invocation *call, GError **error) {
    return gv_print_done(call, gv_request_new("stop"), "stopped", error);
}

static bool run_reference(const gv_invocation *call, GError **error) {
    return gv_print_done(call, gv_request_new("reference"), "the next frame becomes the reference", error);
}

static bool run_tare(const gv_invocation *call, GError **error) {
    cJSON *request = gv_request_new("tare");
    if (call->count)
        cJSON_AddStringToObject(request, "name", call->arguments[0]);
    return gv_print_done(call, request, "tared", error);
}

static bool run_memory(const gv_invocation *call, GError **error) {
    cJSON *request = gv_request_new("memory");
    cJSON_AddStringToObject(request, "mode", call->arguments[0]);
    return gv_print_reply(call, request, gv_print_change, error);
}

static const GOptionEntry start_options[] = {
    {"count", 0, 0, G_OPTION_ARG_STRING, &count, "Stop by itself after N frames", "N"}, {0}};

const gv_subcommand gv_run_subcommands[] = {
    {.name = "start", .summary = "Start capturing and measuring", .options = start_options, .run = run_start},
    {.name = "stop", .summary = "Stop capturing", .run = run_stop},
    {.name = "reference", .summary = "Make the next frame the reference", .run = run_reference},
    {.name = "tare",
     .arguments = "[GAUGE]",
     .max_arguments = 1,
     .summary = "Zero one gauge, or all of them",
     .run = run_tare},
    {.name = "memory",
     .arguments = "MODE",
     .min_arguments = 1,
     .max_arguments = 1,
     .summary = "Switch the kind of memory that frames land in",
     .completion = GV_COMPLETE_MEMORY_MODES,
     .run = run_memory},
    {0}};
