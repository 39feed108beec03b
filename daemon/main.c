/* Chooses the subcommand and the back end. */
#include "base/log.h"
#include "library/backends.h"
#include "program/program.h"

#include <string.h>

static gv_backend *make_backend(const gv_settings *settings, GError **error) {
    g_autoptr(GError) why_no_gpu = nullptr;
    gv_backend *backend = gv_backend_open(settings, &why_no_gpu, error);
    if (why_no_gpu)
        gv_log(LOG_INFO, "backend", "backend=auto chose the cpu: %s", why_no_gpu->message);
    return backend;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        gv_subcommand_main *run;
    } subcommands[] = {
        {"analyze", gv_analyze_main}, {"nearest", gv_nearest_main}, {"export", gv_export_main},
        {"report", gv_report_main},   {"manual", gv_manual_main},   {"calibrate", gv_calibrate_main},
        {"review", gv_review_main},
    };
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            return subcommands[i].run(argc - 1, argv + 1, make_backend);
    return gv_serve_main(argc, argv, make_backend);
}
