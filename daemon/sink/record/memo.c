#include "sink/record/memo.h"

#include "recording/parts.h"
#include "sink/record/options.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

cJSON *gv_memo_new(const gv_settings *settings, const char *name, const char *path) {
    g_autofree char *test = g_uuid_string_random();
    g_autoptr(cJSON) all = gv_settings_to_json(settings);
    cJSON *record = cJSON_DetachItemFromObjectCaseSensitive(all, "record");
    cJSON *memo = cJSON_CreateObject();
    cJSON_AddStringToObject(memo, "name", name);
    cJSON_AddStringToObject(memo, "first", path);
    cJSON_AddStringToObject(memo, "test", test);
    cJSON_AddNumberToObject(memo, "part", 1);
    cJSON_AddItemToObject(memo, "directory", cJSON_DetachItemFromObjectCaseSensitive(record, "directory"));
    cJSON_AddItemToObject(memo, "record", record);
    return memo;
}

cJSON *gv_memo_now(const cJSON *memo, bool armed, int64_t kept) {
    cJSON *now = cJSON_Duplicate(memo, true);
    int64_t count = (int64_t)gv_json_number(memo, "record.count", 0);
    if (armed)
        return now;
    gv_json_put(now, "record.trigger", cJSON_CreateString("none"));
    gv_json_put(now, "record.pre_trigger", cJSON_CreateNumber(0));
    if (count > 0)
        gv_json_put(now, "record.count", cJSON_CreateNumber((double)MAX(count - kept, 1)));
    return now;
}

/* A file that was never begun, since no frame came, is made again. */
static int64_t free_part(const char *first, int64_t last) {
    for (int64_t part = last;; part++) {
        g_autofree char *path = gv_parts_path(first, part);
        struct stat file;
        bool exists = lstat(path, &file) == 0;
        if (exists ? S_ISREG(file.st_mode) && file.st_size == 0 && unlink(path) == 0 : part > last)
            return part;
    }
}

cJSON *gv_memo_next(const cJSON *memo, const gv_settings *settings, GError **error) {
    const char *directory = gv_settings_string(settings, "record.directory");
    const char *before = gv_json_string(memo, "first", "");
    /* The folder may be the working directory, which need not be the same as before. */
    bool stays =
        strcmp(directory, gv_json_string(memo, "directory", "")) == 0 && g_str_has_suffix(before, ".h5");
    g_autofree char *first =
        stays ? g_strdup(before) : gv_record_path(settings, gv_json_string(memo, "name", ""), error);
    if (!first)
        return nullptr;
    int64_t part = free_part(first, (int64_t)CLAMP(gv_json_number(memo, "part", 1), 1, G_MAXINT));
    cJSON *next = cJSON_Duplicate(memo, true);
    gv_json_put(next, "first", cJSON_CreateString(first));
    gv_json_put(next, "part", cJSON_CreateNumber((double)part));
    gv_json_put(next, "directory", cJSON_CreateString(directory));
    return next;
}
