#include "control/policy.h"

#include <stdlib.h>
#include <string.h>

struct gv_policy {
    GPtrArray *places; /* folders, and single files */
};

static void allow(gv_policy *policy, const char *path) {
    if (*path)
        g_ptr_array_add(policy->places, g_strdup(path));
}

gv_policy *gv_policy_new(const gv_settings *settings) {
    gv_policy *policy = g_new0(gv_policy, 1);
    policy->places = g_ptr_array_new_with_free_func(g_free);
    for (const cJSON *folder = gv_settings_json(settings, "control.folders")->child; folder;
         folder = folder->next)
        allow(policy, folder->valuestring);
    allow(policy, gv_settings_string(settings, "record.directory"));
    for (const gv_row *const *row = gv_settings_rows(); *row; row++)
        if ((*row)->flags & GV_ROW_PATH)
            allow(policy, gv_settings_string(settings, (*row)->key));
    return policy;
}

void gv_policy_free(gv_policy *policy) {
    g_ptr_array_unref(policy->places);
    g_free(policy);
}

static bool lies_in(const char *path, const char *place) {
    size_t length = strcmp(place, "/") == 0 ? 0 : strlen(place);
    return strncmp(path, place, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static bool allows(const gv_policy *policy, const char *real_path) {
    for (unsigned i = 0; i < policy->places->len; i++) {
        g_autofree char *place = realpath(policy->places->pdata[i], nullptr);
        if (place && lies_in(real_path, place))
            return true;
    }
    return false;
}

/* Outside the folders, the answer does not tell whether the file exists. */
static bool check_path(const gv_policy *policy, const char *key, const char *path, GError **error) {
    g_autofree char *real = realpath(path, nullptr);
    if (real && allows(policy, real))
        return true;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *real_parent = real ? nullptr : realpath(parent, nullptr);
    if (real_parent && allows(policy, real_parent))
        return gv_fail(error, GV_ERROR_INVALID, "%s: %s does not exist", key, path);
    return gv_fail(
        error, GV_ERROR_DENIED,
        "%s: %s is not a file in the daemon's folders; list its folder in control.folders and restart", key,
        path);
}

bool gv_policy_check(const gv_policy *policy, const gv_settings *before, const gv_settings *after,
                     GError **error) {
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        const char *key = (*row)->key;
        const char *path = (*row)->flags & GV_ROW_PATH ? gv_settings_string(after, key) : "";
        if (*path && gv_settings_differ(before, after, key) && !check_path(policy, key, path, error))
            return false;
    }
    return true;
}
