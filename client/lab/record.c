/* gvctl record: begins, triggers and ends a recording. */
#include "options.h"
#include "print.h"
#include "schema/settings.h"

#include <stdio.h>
#include <string.h>

enum { POLL_US = 200000 };

static gboolean stop, now, results_only, compress;
static char *every, *count, *pre_trigger, *trigger, *gauge, *level;

static cJSON *gather_options(GError **error) {
    const struct {
        const char *key, *value;
    } given[] = {{"frames", results_only ? "false" : nullptr},
                 {"compress", compress ? "true" : nullptr},
                 {"every", every},
                 {"count", count},
                 {"pre_trigger", pre_trigger},
                 {"trigger", trigger},
                 {"trigger_gauge", gauge},
                 {"trigger_level", level}};
    g_autoptr(cJSON) patch = cJSON_CreateObject();
    g_autoptr(cJSON) options = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (!given[i].value)
            continue;
        g_autofree char *assignment = g_strdup_printf("record.%s=%s", given[i].key, given[i].value);
        if (!gv_settings_parse_assignment(patch, assignment, error))
            return nullptr;
        cJSON_AddItemToObject(options, given[i].key, cJSON_DetachItemViaPointer(patch, patch->child));
    }
    return g_steal_pointer(&options);
}

static cJSON *make_request(const gv_invocation *call, GError **error) {
    g_autoptr(cJSON) options = gather_options(error);
    if (!options)
        return nullptr;
    if (call->count + stop + now != 1 || (options->child && !call->count)) {
        gv_error_set(error, GV_ERROR_INVALID, "give one of these: a NAME with any options, --stop, or --now");
        return nullptr;
    }
    cJSON *request = gv_request_new("record");
    if (call->count)
        cJSON_AddStringToObject(request, "name", call->arguments[0]);
    else
        cJSON_AddTrueToObject(request, stop ? "stop" : "trigger");
    if (options->child)
        cJSON_AddItemToObject(request, "options", g_steal_pointer(&options));
    return request;
}

static void show_record(const cJSON *reply) {
    const char *state = gv_json_string(reply, "record.state", "");
    if (!stop) {
        gv_print_row(state, "%s", gv_json_string(reply, "record.path", ""));
        return;
    }
    g_autofree char *size = g_format_size((guint64)gv_json_number(reply, "record.bytes", 0));
    gv_print_row("saved", "%s", gv_json_string(reply, "record.path", ""));
    gv_print_row("frames", "%.0f, %s", gv_json_number(reply, "record.written", 0), size);
    if (gv_json_number(reply, "record.dropped", 0) > 0)
        gv_print_row("dropped", "%.0f frames, before analysis", gv_json_number(reply, "record.dropped", 0));
    if (gv_json_number(reply, "record.lost", 0) > 0)
        gv_print_row("LOST", "%.0f rows to a slow disk and %.0f to a full one, %.0f of them images",
                     gv_json_number(reply, "record.lost_to.slow_disk", 0),
                     gv_json_number(reply, "record.lost_to.full_disk", 0),
                     gv_json_number(reply, "record.lost_by.frames", 0));
}

static bool run_record(const gv_invocation *call, GError **error) {
    cJSON *request = make_request(call, error);
    g_autoptr(cJSON) reply = request ? gv_connection_ask(call->daemon, request, error) : nullptr;
    while (reply && stop && strcmp(gv_json_string(reply, "record.state", ""), "closing") == 0) {
        g_usleep(POLL_US);
        cJSON_Delete(reply);
        reply = gv_connection_ask(call->daemon, gv_request_new("status"), error);
    }
    if (!reply)
        return false;
    if (gv_json_at(reply, "record.error"))
        return gv_fail(error, GV_ERROR_IO, "%s", gv_json_string(reply, "record.error", ""));
    if (call->json)
        gv_print_json(reply);
    else
        show_record(reply);
    return true;
}

#define TEXT(name, variable, help, value)                                                                    \
    {name, 0, 0, G_OPTION_ARG_FILENAME, (void *)&(variable), help, value}

static const GOptionEntry options[] = {
    {"stop", 0, 0, G_OPTION_ARG_NONE, &stop, "End the recording and close its file", nullptr},
    {"results-only", 0, 0, G_OPTION_ARG_NONE, &results_only, "Leave the images out", nullptr},
    {"compress", 0, 0, G_OPTION_ARG_NONE, &compress, "Compress the images without loss", nullptr},
    TEXT("every", every, "Keep every N-th image", "N"),
    TEXT("count", count, "End N frames after the start or the trigger", "N"),
    TEXT("trigger", trigger, "Wait for a trigger: manual, gauge or break", "KIND"),
    TEXT("gauge", gauge, "The gauge that the trigger watches", "NAME"),
    TEXT("level", level, "The strain, or the jump of strain, that fires it", "STRAIN"),
    TEXT("pre-trigger", pre_trigger, "Keep at least N frames from before the trigger", "N"),
    {"now", 0, 0, G_OPTION_ARG_NONE, &now, "Fire the trigger of an armed recording", nullptr},
    {0}};

const gv_subcommand gv_record_subcommands[] = {
    {.name = "record",
     .arguments = "[NAME]",
     .max_arguments = 1,
     .summary = "Record frames and results in one HDF5 file",
     .details =
         "Writes NAME.h5 in the daemon's record.directory until `gvctl record --stop`. A name is never "
         "used twice. The options take the place of the record.* settings for this recording.",
     .options = options,
     .run = run_record},
    {0}};
