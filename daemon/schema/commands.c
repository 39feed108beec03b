#include "schema/commands.h"

#include <pthread.h>

static GPtrArray *commands, *names;

static void assemble_table(void) {
    const gv_command *const parts[] = {gv_service_commands, gv_camera_commands, gv_lab_commands,
                                       gv_stereo_commands};
    commands = g_ptr_array_new();
    names = g_ptr_array_new();
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++) {
        for (const gv_command *command = parts[part]; command->name; command++) {
            g_ptr_array_add(commands, (void *)command);
            g_ptr_array_add(names, (void *)command->name);
        }
    }
    g_ptr_array_add(commands, nullptr);
    g_ptr_array_add(names, nullptr);
}

const gv_command *const *gv_commands(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, assemble_table);
    return (const gv_command *const *)commands->pdata;
}

const gv_command *gv_command_check(const cJSON *request, GError **error) {
    const gv_command *const *all = gv_commands();
    const char *name = gv_json_string(request, "cmd", nullptr);
    if (!name) {
        gv_error_set(error, GV_ERROR_INVALID, "a request must be a JSON object with a string \"cmd\"");
        return nullptr;
    }
    int index = gv_choice_index((const char *const *)names->pdata, name);
    if (index < 0) {
        gv_fail_unknown(error, "command", name, (const char *const *)names->pdata);
        return nullptr;
    }
    g_autoptr(cJSON) arguments = cJSON_Duplicate(request, true);
    cJSON_DeleteItemFromObjectCaseSensitive(arguments, "cmd");
    if (all[index]->takes_arrays)
        cJSON_DeleteItemFromObjectCaseSensitive(arguments, "arrays");
    if (gv_rows_check_object(all[index]->arguments, arguments, error))
        return all[index];
    g_prefix_error(error, "%s: ", name);
    return nullptr;
}

cJSON *gv_commands_describe(void) {
    cJSON *list = cJSON_CreateArray();
    for (const gv_command *const *command = gv_commands(); *command; command++) {
        cJSON *object = cJSON_CreateObject();
        cJSON_AddItemToArray(list, object);
        cJSON_AddStringToObject(object, "name", (*command)->name);
        cJSON_AddStringToObject(object, "help", (*command)->help);
        if ((*command)->reply)
            cJSON_AddStringToObject(object, "reply", (*command)->reply);
        cJSON *arguments = cJSON_AddArrayToObject(object, "arguments");
        for (const gv_row *row = (*command)->arguments; row && row->key; row++)
            cJSON_AddItemToArray(arguments, gv_row_describe(row));
    }
    return list;
}
