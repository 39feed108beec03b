#include "schema/lab.h"

#include <string.h>

char **gv_list_texts(const gv_settings *settings, const char *key, const char *member) {
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (const cJSON *item = gv_settings_json(settings, key)->child; item; item = item->next)
        g_strv_builder_add(texts, gv_json_string(item, member, ""));
    return g_strv_builder_end(texts);
}

cJSON *gv_list_members(const gv_settings *settings, const char *key, const char *member) {
    g_auto(GStrv) texts = gv_list_texts(settings, key, member);
    return cJSON_CreateStringArray((const char *const *)texts, (int)g_strv_length(texts));
}

int gv_list_index(const gv_settings *settings, const char *key, const char *name) {
    int index = 0;
    for (const cJSON *item = gv_settings_json(settings, key)->child; item; item = item->next, index++)
        if (strcmp(gv_json_string(item, "name", ""), name) == 0)
            return index;
    return -1;
}
