#include "program/output.h"

#include "base/whole_file.h"
#include "schema/lab.h"
#include "sink/export/output_files.h"

bool gv_output_check(const char *folder, bool force, GError **error) {
    return force || !gv_outputs_exist(folder) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "%s holds an earlier run; choose another --out, or add --force to replace it", folder);
}

static unsigned kinds_written(const gv_output_plan *plan) {
    unsigned formats = gv_settings_choices(plan->settings, "export.formats");
    bool csv = formats & GV_EXPORT_CSV, vtk = (formats & GV_EXPORT_VTK) && plan->fields;
    const bool written[GV_OUTPUT_KINDS] = {
        [GV_OUTPUT_NOTES] = csv,
        [GV_OUTPUT_POINTS] = csv && plan->fields,
        [GV_OUTPUT_SECTORS] = csv && plan->fields,
        [GV_OUTPUT_MATCHES] = csv && plan->matches,
        [GV_OUTPUT_TRANSFORMS] = csv && plan->matches,
        [GV_OUTPUT_SERIES] = csv && plan->readings,
        [GV_OUTPUT_ARCHIVE] = formats & GV_EXPORT_HDF5,
        [GV_OUTPUT_COLLECTION] = vtk,
        [GV_OUTPUT_GRID] = vtk,
        [GV_OUTPUT_PICTURE] = (formats & GV_EXPORT_PNG) && plan->fields,
    };
    unsigned kinds = 0;
    for (int kind = 0; kind < GV_OUTPUT_KINDS; kind++)
        kinds |= (unsigned)written[kind] << kind;
    return kinds;
}

bool gv_output_prepare(const gv_output_plan *plan, GError **error) {
    return (g_mkdir_with_parents(plan->folder, 0777) == 0 || gv_file_fail(plan->folder, error)) &&
           gv_outputs_clear(plan->folder, kinds_written(plan), plan->inputs, error);
}
