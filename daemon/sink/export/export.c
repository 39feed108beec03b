#include "sink/export/export.h"

#include "schema/lab.h"

GArray *gv_export_sinks(const gv_settings *settings, const char *folder) {
    static const struct {
        unsigned formats; /* any of these asks for it */
        gv_sink (*make)(const char *folder);
    } makers[] = {{GV_EXPORT_ANY_CSV, gv_series_new},  {GV_EXPORT_ANY_CSV, gv_probe_tables_new},
                  {GV_EXPORT_ANY_CSV, gv_samples_new}, {GV_EXPORT_HDF5, gv_archive_new},
                  {GV_EXPORT_VTK, gv_paraview_new},    {GV_EXPORT_PNG, gv_pictures_new}};
    GArray *sinks = g_array_new(false, false, sizeof(gv_sink));
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        if (gv_settings_choices(settings, "export.formats") & makers[i].formats) {
            gv_sink sink = makers[i].make(folder);
            g_array_append_val(sinks, sink);
        }
    }
    return sinks;
}

bool gv_export_wants_csv(const gv_settings *settings) {
    return gv_settings_choices(settings, "export.formats") & GV_EXPORT_CSV;
}
