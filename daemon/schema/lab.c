#include "schema/lab.h"

#include <string.h>

cJSON *gv_list_members(const gv_settings *settings, const char *key, const char *member) {
    cJSON *members = cJSON_CreateArray();
    for (const cJSON *item = gv_settings_json(settings, key)->child; item; item = item->next)
        cJSON_AddItemToArray(members, cJSON_CreateString(gv_json_string(item, member, "")));
    return members;
}

int gv_list_index(const gv_settings *settings, const char *key, const char *name) {
    int index = 0;
    for (const cJSON *item = gv_settings_json(settings, key)->child; item; item = item->next, index++)
        if (strcmp(gv_json_string(item, "name", ""), name) == 0)
            return index;
    return -1;
}
