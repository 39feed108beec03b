#include "program/output.h"

#include "base/whole_file.h"
#include "report/movie.h"
#include "schema/lab.h"
#include "sink/export/export.h"

bool gv_output_check(const char *folder, bool force, GError **error) {
    return force || !gv_outputs_exist(folder) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "%s holds an earlier run; choose another --out, or add --force to replace it", folder);
}

static unsigned kinds_written(const gv_output_plan *plan) {
    unsigned formats = gv_settings_choices(plan->settings, "export.formats");
    bool csv = formats & GV_EXPORT_CSV, vtk = (formats & GV_EXPORT_VTK) && plan->fields;
    bool series = formats & GV_EXPORT_ANY_CSV;
    const bool written[GV_OUTPUT_KINDS] = {
        [GV_OUTPUT_NOTES] = csv,
        [GV_OUTPUT_POINTS] = csv && plan->fields,
        [GV_OUTPUT_SECTORS] = csv && plan->fields,
        [GV_OUTPUT_MATCHES] = csv && plan->matches,
        [GV_OUTPUT_TRANSFORMS] = csv && plan->matches,
        [GV_OUTPUT_SERIES] = series && plan->readings,
        [GV_OUTPUT_ARCHIVE] = formats & GV_EXPORT_HDF5,
        [GV_OUTPUT_COLLECTION] = vtk,
        [GV_OUTPUT_GRID] = vtk,
        [GV_OUTPUT_PICTURE] = (formats & GV_EXPORT_PNG) && plan->fields,
        [GV_OUTPUT_PROBES] = series && plan->fields,
        [GV_OUTPUT_PROFILES] = series && plan->fields,
        [GV_OUTPUT_SAMPLES] = series && plan->fields,
        [GV_OUTPUT_MOVIE] = formats & GV_EXPORT_MP4,
    };
    unsigned kinds = 0;
    for (int kind = 0; kind < GV_OUTPUT_KINDS; kind++)
        kinds |= (unsigned)written[kind] << kind;
    return kinds;
}

bool gv_output_prepare(const gv_output_plan *plan, GError **error) {
    bool films = gv_settings_choices(plan->settings, "export.formats") & GV_EXPORT_MP4;
    if (films && !plan->fields)
        return gv_fail(error, GV_ERROR_INVALID, "export.formats: a movie needs fields");
    return (!films || gv_test_movie_check(plan->settings, error)) &&
           gv_samples_check(plan->settings, error) &&
           (g_mkdir_with_parents(plan->folder, 0777) == 0 || gv_file_fail(plan->folder, error)) &&
           gv_outputs_clear(plan->folder, kinds_written(plan), plan->inputs, error);
}
