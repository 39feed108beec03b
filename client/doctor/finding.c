#include "doctor/doctor.h"

#include <glob.h>

void gv_finding_add(cJSON *findings, const char *check, gv_finding_level level, const char *fix,
                    const char *format, ...) {
    static const char *const levels[] = {"ok", "advice", "problem"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *found = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    cJSON *finding = cJSON_CreateObject();
    cJSON_AddStringToObject(finding, "check", check);
    cJSON_AddStringToObject(finding, "level", levels[level]);
    cJSON_AddStringToObject(finding, "found", found);
    if (level != GV_FINDING_OK)
        cJSON_AddStringToObject(finding, "fix", fix);
    cJSON_AddItemToArray(findings, finding);
}

char **gv_doctor_glob(const char *pattern) {
    glob_t matches;
    char **paths = glob(pattern, 0, nullptr, &matches) == 0 ? g_strdupv(matches.gl_pathv) : g_new0(char *, 1);
    globfree(&matches);
    return paths;
}

long long gv_doctor_read_number(const char *folder, const char *name, int base) {
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    g_autofree char *text = nullptr;
    return g_file_get_contents(path, &text, nullptr, nullptr) ? g_ascii_strtoll(text, nullptr, base) : -1;
}
