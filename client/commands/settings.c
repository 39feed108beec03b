/* The subcommands for settings: get, set, describe and config. */
#include "schema/settings.h"
#include "print.h"

#include <stdio.h>

/* Whether the key is this word, or lies in the group of this name. */
static bool key_matches(const char *key, const char *word) {
    return g_str_has_prefix(key, word) && (key[strlen(word)] == '\0' || key[strlen(word)] == '.');
}

static bool fail_unknown_key(const char *word, GError **error) {
    g_auto(GStrv) keys = gv_completion_words(GV_COMPLETE_KEYS);
    return gv_fail_unknown(error, "setting", word, (const char *const *)keys);
}

static bool run_get(const gv_invocation *call, GError **error) {
    g_autoptr(cJSON) reply = gv_connection_ask(call->daemon, gv_request_new("get"), error);
    if (!reply)
        return false;
    const cJSON *all = gv_json_at(reply, "settings");
    g_autoptr(cJSON) chosen = call->count ? cJSON_CreateObject() : cJSON_Duplicate(all, true);
    for (char **key = call->arguments; *key; key++) {
        if (!gv_json_at(all, *key))
            return fail_unknown_key(*key, error);
        gv_json_put(chosen, *key, cJSON_Duplicate(gv_json_at(all, *key), true));
    }
    const cJSON *only = call->count == 1 ? gv_json_at(chosen, call->arguments[0]) : nullptr;
    if (call->json) {
        gv_json_put(reply, "settings", g_steal_pointer(&chosen));
        gv_print_json(reply);
    } else if (only && !cJSON_IsObject(only)) {
        g_autofree char *value = gv_format_value(only);
        puts(value);
    } else {
        gv_print_tree(chosen);
    }
    return true;
}

static bool run_config(const gv_invocation *call, GError **error) {
    g_autoptr(cJSON) reply = gv_connection_ask(call->daemon, gv_request_new("get"), error);
    if (!reply)
        return false;
    char *text = cJSON_Print(gv_json_at(reply, "settings"));
    if (!text)
        return gv_fail(error, GV_ERROR_IO, "the daemon's reply holds no settings");
    puts(text);
    cJSON_free(text);
    return true;
}

static bool run_set(const gv_invocation *call, GError **error) {
    g_autoptr(cJSON) request = gv_request_new("set");
    cJSON *patch = cJSON_AddObjectToObject(request, "settings");
    for (char **assignment = call->arguments; *assignment; assignment++)
        if (!gv_settings_parse_assignment(patch, *assignment, error))
            return false;
    return gv_print_reply(call, g_steal_pointer(&request), gv_print_change, error);
}

static void show_description(const cJSON *row) {
    g_autofree char *facts = gv_format_setting(row);
    g_autofree char *help = gv_format_wrapped(gv_json_string(row, "help", ""), 4);
    printf("%s  (%s)\n%s\n", gv_json_string(row, "key", "?"), facts, help);
}

static bool run_describe(const gv_invocation *call, GError **error) {
    g_autoptr(cJSON) reply = gv_connection_ask(call->daemon, gv_request_new("describe"), error);
    if (!reply)
        return false;
    g_autoptr(cJSON) chosen = cJSON_CreateArray();
    const cJSON *row;
    cJSON_ArrayForEach(row, gv_json_at(reply, "settings")) {
        if (!call->count || key_matches(gv_json_string(row, "key", ""), call->arguments[0]))
            cJSON_AddItemToArray(chosen, cJSON_Duplicate(row, true));
    }
    if (call->count && !chosen->child)
        return fail_unknown_key(call->arguments[0], error);
    if (!call->json) {
        cJSON_ArrayForEach(row, chosen) {
            show_description(row);
        }
        return true;
    }
    gv_json_put(reply, "settings", g_steal_pointer(&chosen));
    if (call->count)
        cJSON_DeleteItemFromObjectCaseSensitive(reply, "commands");
    gv_print_json(reply);
    return true;
}

const gv_subcommand gv_settings_subcommands[] = {
    {.name = "get",
     .arguments = "[KEY]...",
     .max_arguments = GV_ANY_COUNT,
     .summary = "Show all settings, a group or one value",
     .completion = GV_COMPLETE_KEYS,
     .run = run_get},
    {.name = "set",
     .arguments = "KEY=VALUE...",
     .min_arguments = 1,
     .max_arguments = GV_ANY_COUNT,
     .summary = "Change settings, all together or not at all",
     .details =
         "Changes settings of the running daemon, all together or not at all. VALUE is JSON, or a bare word "
         "for a string. Changes last until the daemon ends; `gvctl config` keeps them.",
     .completion = GV_COMPLETE_ASSIGNMENTS,
     .run = run_set},
    {.name = "describe",
     .arguments = "[KEY]",
     .max_arguments = 1,
     .summary = "Explain all settings, a group or one",
     .completion = GV_COMPLETE_KEYS,
     .run = run_describe},
    {.name = "config", .summary = "Print the settings in force as a configuration file", .run = run_config},
    {0}};
