/* The folder that `analyze` and `export` write into. */
#include "base/whole_file.h"
#include "program/program.h"
#include "sink/export/export.h"
#include "sink/tables.h"

bool gv_output_check(const char *folder, bool force, GError **error) {
    return force || !(gv_tables_exist(folder) || gv_exports_exist(folder)) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "%s holds an earlier run; choose another --out, or add --force to replace it", folder);
}

bool gv_output_prepare(const char *folder, bool force, GError **error) {
    return (g_mkdir_with_parents(folder, 0777) == 0 || gv_file_fail(folder, error)) &&
           (!force || (gv_tables_remove(folder, error) && gv_exports_remove(folder, error)));
}
