/* `gpuvisiond report`: a recording as one HTML page. */
#include "report/report.h"
#include "base/log.h"
#include "base/whole_file.h"
#include "program/stored.h"
#include "source/replay_settings.h"

static const char summary[] =
    "Writes the report of a recorded test as one self-contained HTML file.\nThe scale, "
    "the cross-section and the report.* settings can still be given with --set.";

static bool print_page(FILE *stream, const void *page, GError **) {
    (void)fputs(page, stream);
    return true;
}

static bool report(const gv_stored *stored, const char *out, bool force, GError **error) {
    g_autofree char *path = out ? g_strdup(out) : g_strconcat(stored->stem, ".html", nullptr);
    if (gv_recording_named(path))
        return gv_fail(error, GV_ERROR_INVALID, "--out: %s is a name for a recording, not for a page", path);
    if (!force && g_file_test(path, G_FILE_TEST_EXISTS))
        return gv_fail(error, GV_ERROR_INVALID,
                       "%s exists; choose another --out, or add --force to replace it", path);
    g_autofree char *page =
        gv_report_page(stored->recording, stored->stem, stored->settings, stored->document, error);
    if (!page || !gv_file_replace(path, print_page, page, error))
        return false;
    gv_log(LOG_INFO, "done", "wrote %s", path);
    return true;
}

int gv_report_main(int argc, char **argv, gv_backend_maker *) {
    g_autoptr(GError) error = nullptr;
    g_auto(gv_arguments) arguments = {};
    g_auto(gv_stored) stored = {};
    g_autofree char *out = nullptr;
    gboolean force = false;
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, (void *)&out, "The page; by default NAME.html in this folder",
         "FILE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace it if it exists", nullptr},
        {0},
    };
    bool ok = gv_arguments_parse(&arguments, argc, argv, "report RECORDING [--out FILE]", summary, entries,
                                 &error) &&
              gv_stored_open(&stored, &arguments, nullptr, &error) && report(&stored, out, force, &error);
    return ok ? GV_EXIT_DONE : gv_program_fail(error);
}
