#include "program/program.h"

#include "base/log.h"
#include "stereo/rig_settings.h"

#include <locale.h>
#include <signal.h>

static gboolean shows_progress;

void gv_program_progress(double done, double total) {
    if (shows_progress)
        g_print("%.0f %.0f\n", done, total);
}

bool gv_arguments_parse(gv_arguments *arguments, int argc, char **argv, const char *usage,
                        const char *summary, const GOptionEntry *entries, GError **error) {
    *arguments = (gv_arguments){};
    /* As file names, values pass unconverted whatever the locale. */
    const GOptionEntry common[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &arguments->config, "Read settings from this JSON file",
         "FILE"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->assignments,
         "Change one setting; VALUE is JSON or a bare word", "KEY=VALUE"},
        {"progress", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &shows_progress, nullptr, nullptr},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->operands, nullptr, nullptr},
        {0},
    };
    g_set_prgname("gpuvisiond");
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* GLib's help is not plain ASCII */
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, common, nullptr);
    if (entries)
        g_option_context_add_main_entries(context, entries, nullptr);
    g_auto(GStrv) words = g_new0(char *, argc + 1);
    for (int i = 0; i < argc; i++)
        words[i] = g_strdup(argv[i]);
    g_autoptr(GError) problem = nullptr;
    bool parsed = g_option_context_parse_strv(context, &words, &problem);
    if (!arguments->operands)
        arguments->operands = g_new0(char *, 1);
    return parsed || gv_fail(error, GV_ERROR_INVALID, "%s (see --help)", problem->message);
}

void gv_arguments_clear(gv_arguments *arguments) {
    g_free(arguments->config);
    g_strfreev(arguments->assignments);
    g_strfreev(arguments->operands);
}

gv_settings *gv_arguments_settings(const gv_arguments *arguments, const cJSON *under, GError **error) {
    g_autoptr(gv_settings) defaults = gv_settings_defaults();
    g_autoptr(gv_settings) base =
        under ? gv_settings_patch(defaults, under, error) : gv_settings_ref(defaults);
    return gv_calibration_files_apply(
        base ? gv_settings_gather(base, arguments->config, arguments->assignments, error) : nullptr, error);
}

int gv_program_fail(const GError *error) {
    gv_log(LOG_ERR, "exit", "%s", error->message);
    bool usage = g_error_matches(error, GV_ERROR, GV_ERROR_INVALID) ||
                 g_error_matches(error, GV_ERROR, GV_ERROR_LIMIT);
    return usage ? GV_EXIT_USAGE : GV_EXIT_FAILED;
}

static sigset_t held_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void gv_program_hold_signals(void) {
    sigset_t signals = held_signals();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    /* A closed pipe or a file size limit then shows as a failed write. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

int gv_program_next_signal(int timeout_ms) {
    sigset_t signals = held_signals();
    struct timespec timeout = {.tv_sec = timeout_ms / 1000, .tv_nsec = timeout_ms % 1000 * 1000000L};
    int received = sigtimedwait(&signals, nullptr, &timeout);
    return MAX(received, 0);
}
