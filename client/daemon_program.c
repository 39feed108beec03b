#include "daemon_program.h"

#include <unistd.h>

char *gv_daemon_program(void) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *folder = self ? g_path_get_dirname(self) : nullptr;
    g_autofree char *beside = folder ? g_build_filename(folder, "gpuvisiond", nullptr) : nullptr;
    return beside && access(beside, X_OK) == 0 ? g_steal_pointer(&beside) : g_strdup("gpuvisiond");
}

void gv_pass_on(GPtrArray *words, const char *option, const char *value) {
    if (value)
        g_ptr_array_add(words, g_strconcat(option, value, nullptr));
}

void gv_pass_all(GPtrArray *words, const char *option, char *const *values) {
    for (; values && *values; values++)
        gv_pass_on(words, option, *values);
}
