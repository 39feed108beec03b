/* The commands that ask about the engine, start and stop it, and change its settings. */
#include "control/policy.h"
#include "schema/commands.h"

static bool handle_status(gv_call *call, GError **) {
    gv_engine_status(call->engine, call->reply);
    return true;
}

static bool handle_start(gv_call *call, GError **error) {
    if (!gv_engine_start(call->engine, (int64_t)gv_json_number(call->request, "count", 0), error))
        return false;
    g_autoptr(cJSON) status = cJSON_CreateObject();
    gv_engine_status(call->engine, status);
    cJSON_AddStringToObject(call->reply, "run", gv_json_string(status, "run", ""));
    return true;
}

static bool handle_stop(gv_call *call, GError **) {
    gv_engine_stop(call->engine);
    return true;
}

static bool handle_memory(gv_call *call, GError **error) {
    g_autoptr(cJSON) patch = cJSON_CreateObject();
    cJSON_AddStringToObject(patch, "memory.mode", gv_json_string(call->request, "mode", ""));
    if (!gv_engine_patch(call->engine, patch, call->reply, error))
        return false;
    g_autoptr(cJSON) status = cJSON_CreateObject();
    gv_engine_status(call->engine, status);
    cJSON_AddStringToObject(call->reply, "mode", gv_json_string(status, "memory.mode", ""));
    return true;
}

static bool handle_get(gv_call *call, GError **) {
    g_autoptr(gv_settings) settings = gv_engine_settings(call->engine);
    cJSON_AddItemToObject(call->reply, "settings", gv_settings_to_json(settings));
    return true;
}

static bool handle_set(gv_call *call, GError **error) {
    const cJSON *patch = gv_json_at(call->request, "settings");
    g_autoptr(gv_settings) before = gv_engine_settings(call->engine);
    g_autoptr(gv_settings) after = gv_settings_patch(before, patch, error);
    return after && gv_policy_check(call->policy, before, after, error) &&
           gv_engine_patch(call->engine, patch, call->reply, error);
}

static bool handle_describe(gv_call *call, GError **) {
    cJSON_AddItemToObject(call->reply, "settings", gv_settings_describe());
    cJSON_AddItemToObject(call->reply, "commands", gv_commands_describe());
    return true;
}

static bool handle_tare(gv_call *call, GError **error) {
    return gv_engine_tare(call->engine, gv_json_string(call->request, "name", nullptr), error);
}

const gv_handler gv_service_handlers[] = {
    {"status", handle_status, GV_RUNS_AT_ONCE},
    {"start", handle_start, GV_RUNS_IN_TURN},
    {"stop", handle_stop, GV_RUNS_IN_TURN},
    {"memory", handle_memory, GV_RUNS_IN_TURN},
    {"get", handle_get, GV_RUNS_AT_ONCE},
    {"set", handle_set, GV_RUNS_IN_TURN},
    {"describe", handle_describe, GV_RUNS_AT_ONCE},
    {"tare", handle_tare, GV_RUNS_IN_TURN},
    {0},
};
