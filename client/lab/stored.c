/* gvctl export and gvctl report, which need no daemon: they run gpuvisiond's subcommands on this machine. */
#include "subcommand.h"

#include <errno.h>
#include <unistd.h>

static char *out, *format, *config;
static char **assignments;
static gboolean force;

/* The gpuvisiond that was installed or built beside this program, or else the one on the path. */
static char *find_daemon_program(void) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *folder = self ? g_path_get_dirname(self) : nullptr;
    g_autofree char *beside = folder ? g_build_filename(folder, "gpuvisiond", nullptr) : nullptr;
    return beside && access(beside, X_OK) == 0 ? g_steal_pointer(&beside) : g_strdup("gpuvisiond");
}

static void pass_on(GPtrArray *words, const char *option, const char *value) {
    if (value)
        g_ptr_array_add(words, g_strconcat(option, value, nullptr));
}

static bool hand_over(const char *subcommand, const gv_invocation *call, GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, find_daemon_program());
    pass_on(words, "", subcommand);
    pass_on(words, "--out=", out);
    pass_on(words, "--format=", format);
    pass_on(words, "--config=", config);
    pass_on(words, "--force", force ? "" : nullptr);
    for (char **assignment = assignments; assignment && *assignment; assignment++)
        pass_on(words, "--set=", *assignment);
    pass_on(words, *call->arguments[0] == '-' ? "./" : "", call->arguments[0]);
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
    {"format", 0, 0, G_OPTION_ARG_FILENAME, (void *)&format, "Any of csv (the default), hdf5, vtk and png",
     "A,B"},
    {"out", 0, 0, G_OPTION_ARG_FILENAME, (void *)&out, "Where to write", "PATH"},
    {"config", 0, 0, G_OPTION_ARG_FILENAME, (void *)&config, "Read settings from this file", "FILE"},
    {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&assignments, "Give a setting, such as the scale",
     "KEY=VALUE"},
    {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace what an earlier run wrote", nullptr},
    {0}};

const gv_subcommand gv_export_subcommands[] = {
    {.name = "export",
     .arguments = "RECORDING",
     .min_arguments = 1,
     .max_arguments = 1,
     .summary = "Write a recording's results as CSV, HDF5, VTK or PNG",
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
