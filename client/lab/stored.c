/* gvctl export and gvctl report, which need no daemon: they run gpuvisiond's subcommands on this machine. */
#include "daemon_program.h"
#include "subcommand.h"

#include <errno.h>
#include <unistd.h>

static char *out, *format, *config;
static char **assignments, **images;
static gboolean force;

static bool hand_over(const char *subcommand, const gv_invocation *call, GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, gv_daemon_program());
    gv_pass_on(words, "", subcommand);
    gv_pass_on(words, "--out=", out);
    gv_pass_on(words, "--format=", format);
    gv_pass_on(words, "--config=", config);
    gv_pass_on(words, "--force", force ? "" : nullptr);
    gv_pass_all(words, "--set=", assignments);
    gv_pass_all(words, "--images=", images);
    gv_pass_on(words, *call->arguments[0] == '-' ? "./" : "", call->arguments[0]);
    g_ptr_array_add(words, nullptr);
    execvp(words->pdata[0], (char *const *)words->pdata);
    return gv_fail(error, GV_ERROR_UNAVAILABLE, "cannot run %s: %s", (char *)words->pdata[0],
                   g_strerror(errno));
}

static bool run_export(const gv_invocation *call, GError **error) {
    return hand_over("export", call, error);
}

static bool run_report(const gv_invocation *call, GError **error) {
    return hand_over("report", call, error);
}

/* The report takes all but the first. */
static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, (void *)&format,
     "Any of csv (the default), series, hdf5, vtk, png and mp4", "A,B"},
    {"out", 0, 0, G_OPTION_ARG_FILENAME, (void *)&out, "Where to write", "PATH"},
    {"config", 0, 0, G_OPTION_ARG_FILENAME, (void *)&config, "Read settings from this file", "FILE"},
    {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&assignments, "Give a setting, such as the scale",
     "KEY=VALUE"},
    {"images", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&images, "The images of results that hold none",
     "PATH"},
    {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace what an earlier run wrote", nullptr},
    {0}};

const gv_subcommand gv_export_subcommands[] = {
    {.name = "export",
     .arguments = "RECORDING",
     .min_arguments = 1,
     .max_arguments = 1,
     .summary = "Write a recording's results as CSV, HDF5, VTK, PNG or MP4",
     .details =
         "The same as `gpuvisiond export`: RECORDING is a file on this machine, and --out names a folder.",
     .options = options,
     .completion = GV_COMPLETE_FILES,
     .run = run_export},
    {0}};

const gv_subcommand gv_report_subcommands[] = {
    {.name = "report",
     .arguments = "RECORDING",
     .min_arguments = 1,
     .max_arguments = 1,
     .summary = "Write a recording's report as one HTML file",
     .details =
         "The same as `gpuvisiond report`: RECORDING is a file on this machine, and the page is NAME.html in "
         "the present folder unless --out names another. NAME.json has the tensile results. A testing "
         "machine's export with a strain column may stand for RECORDING.",
     .options = options + 1,
     .completion = GV_COMPLETE_FILES,
     .run = run_report},
    {0}};
