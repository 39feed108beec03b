/* The folder that `analyze` and `export` write into. */
#include "base/whole_file.h"
#include "program/program.h"
#include "sink/tables.h"

static bool holds_exports(const char *folder) {
    static const char *const names[] = {"results.h5", "fields.pvd", "series", "vtk", "png"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

bool gv_output_check(const char *folder, bool force, GError **error) {
    return force || !(gv_tables_exist(folder) || holds_exports(folder)) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "%s holds an earlier run; choose another --out, or add --force to replace it", folder);
}

bool gv_output_prepare(const char *folder, bool force, GError **error) {
    return (g_mkdir_with_parents(folder, 0777) == 0 || gv_file_fail(folder, error)) &&
           (!force || gv_tables_remove(folder, error));
}
