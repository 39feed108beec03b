/* The subcommands that steer a run: start, stop, reference, tare and memory. */
#include "options.h"
#include "print.h"

#include <stdio.h>

static char *count;

static void show_state(const cJSON *reply) {
    puts(gv_json_string(reply, "state", "done"));
}

static bool run_start(const gv_invocation *call, GError **error) {
    int64_t frames;
    if (count && !gv_option_integer("count", count, 1, G_MAXINT, &frames, error))
        return false;
    cJSON *request = gv_request_new("start");
    if (count)
        cJSON_AddNumberToObject(request, "count", (double)frames);
    return gv_print_reply(call, request, show_state, error);
}

static bool run_stop(const gv_invocation *call, GError **error) {
    return gv_print_reply(call, gv_request_new("stop"), show_state, error);
}

static void show_reference(const cJSON *reply) {
    (void)reply;
    puts("the next frame becomes the reference");
}

static bool run_reference(const gv_invocation *call, GError **error) {
    return gv_print_reply(call, gv_request_new("reference"), show_reference, error);
}

static void show_tare(const cJSON *reply) {
    (void)reply;
    puts("tared");
}

static bool run_tare(const gv_invocation *call, GError **error) {
    cJSON *request = gv_request_new("tare");
    if (call->count)
        cJSON_AddStringToObject(request, "name", call->arguments[0]);
    return gv_print_reply(call, request, show_tare, error);
}

static bool run_memory(const gv_invocation *call, GError **error) {
    cJSON *request = gv_request_new("memory");
    cJSON_AddStringToObject(request, "mode", call->arguments[0]);
    return gv_print_reply(call, request, gv_print_tree, error);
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
