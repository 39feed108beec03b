#include "sink/export/export.h"

#include "base/whole_file.h"
#include "schema/lab.h"

#include <unistd.h>

GArray *gv_export_sinks(const gv_settings *settings, const char *folder) {
    static const struct {
        gv_export_format format;
        gv_sink (*make)(const char *folder);
    } makers[] = {{GV_EXPORT_CSV, gv_series_new},
                  {GV_EXPORT_HDF5, gv_archive_new},
                  {GV_EXPORT_VTK, gv_paraview_new},
                  {GV_EXPORT_PNG, gv_pictures_new}};
    GArray *sinks = g_array_new(false, false, sizeof(gv_sink));
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        if (gv_settings_choices(settings, "export.formats") & makers[i].format) {
            gv_sink sink = makers[i].make(folder);
            g_array_append_val(sinks, sink);
        }
    }
    return sinks;
}

static GPtrArray *find_exports(const char *folder) {
    static const char *const patterns[][2] = {
        {"", "fields.pvd"}, {"series", "time_series.csv"}, {"vtk", "*.vts"}, {"overlays", "*.png"}};
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autofree char *place = g_build_filename(folder, patterns[i][0], nullptr);
        g_autoptr(GDir) listing = g_dir_open(place, 0, nullptr);
        for (const char *name = nullptr; listing && (name = g_dir_read_name(listing));)
            if (g_pattern_match_simple(patterns[i][1], name))
                g_ptr_array_add(paths, g_build_filename(place, name, nullptr));
    }
    g_autofree char *archive = g_build_filename(folder, GV_ARCHIVE_NAME, nullptr);
    if (gv_archive_is(archive))
        g_ptr_array_add(paths, g_steal_pointer(&archive));
    return paths;
}

bool gv_exports_exist(const char *folder) {
    g_autoptr(GPtrArray) paths = find_exports(folder);
    return paths->len > 0;
}

bool gv_exports_remove(const char *folder, GError **error) {
    g_autoptr(GPtrArray) paths = find_exports(folder);
    for (guint i = 0; i < paths->len; i++)
        if (unlink(paths->pdata[i]) != 0)
            return gv_file_fail(paths->pdata[i], error);
    return true;
}

bool gv_export_wants_csv(const gv_settings *settings) {
    return gv_settings_choices(settings, "export.formats") & GV_EXPORT_CSV;
}

char *gv_export_path(const char *folder, const char *subfolder, const char *stem, const char *ending,
                     GError **error) {
    g_autofree char *parent = g_build_filename(folder, subfolder, nullptr);
    if (g_mkdir_with_parents(parent, 0777) == 0)
        return g_strconcat(parent, G_DIR_SEPARATOR_S, stem, ending, nullptr);
    gv_file_fail(parent, error);
    return nullptr;
}
