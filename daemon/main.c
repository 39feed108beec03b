/* Chooses the subcommand and the back end. */
#include "base/log.h"
#include "cpu/cpu_backend.h"
#include "cuda_backend.h"
#include "program/program.h"

#include <string.h>

static gv_backend *make_backend(const gv_settings *settings, GError **error) {
    const char *wanted = gv_settings_string(settings, "backend");
    if (strcmp(wanted, "cpu") != 0) {
        g_autoptr(GError) problem = nullptr;
        gv_backend *backend = gv_cuda_backend_new(gv_settings_int(settings, "cuda.device"), &problem);
        if (backend)
            return backend;
        if (strcmp(wanted, "cuda") == 0) {
            g_propagate_prefixed_error(error, g_steal_pointer(&problem), "backend=cuda: ");
            return nullptr;
        }
        gv_log(LOG_INFO, "backend", "backend=auto chose the cpu: %s", problem->message);
    }
    return gv_cpu_backend_new(gv_settings_int(settings, "cpu.threads"), error);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        gv_subcommand_main *run;
    } subcommands[] = {
        {"analyze", gv_analyze_main}, {"nearest", gv_nearest_main}, {"export", gv_export_main},
        {"report", gv_report_main},   {"manual", gv_manual_main},
    };
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            return subcommands[i].run(argc - 1, argv + 1, make_backend);
    return gv_serve_main(argc, argv, make_backend);
}
