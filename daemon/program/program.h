/* What gpuvisiond's subcommands share: options, settings, the back end and the exit status. Main thread. */
#pragma once

#include "engine/engine.h"
#include "lab/load_feed.h"

enum { GV_EXIT_DONE, GV_EXIT_FAILED, GV_EXIT_USAGE };

/* Makes the back end that the settings ask for. Only main.c knows how. */
typedef gv_backend *gv_backend_maker(const gv_settings *settings, GError **error);

/* A subcommand gets the arguments from its own name on, and returns the exit status. */
typedef int gv_subcommand_main(int argc, char **argv, gv_backend_maker *make_backend);
gv_subcommand_main gv_serve_main, gv_analyze_main, gv_nearest_main, gv_export_main, gv_report_main,
    gv_manual_main, gv_calibrate_main, gv_review_main;

typedef struct {
    char *config;       /* --config */
    char **assignments; /* each --set */
    char **operands;    /* what is not an option, ending with NULL; never NULL itself */
} gv_arguments;

/* Reads --config, --set, --help and the subcommand's own entries, which may be NULL. `usage` follows the
 * program's name in the help: "analyze INPUT... --out DIR". */
bool gv_arguments_parse(gv_arguments *arguments, int argc, char **argv, const char *usage,
                        const char *summary, const GOptionEntry *entries, GError **error);
void gv_arguments_clear(gv_arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_arguments, gv_arguments_clear)

/* The defaults, then the patch `under` unless it is NULL, then the file, then each --set. */
gv_settings *gv_arguments_settings(const gv_arguments *arguments, const cJSON *under, GError **error);

/* Prints "DONE TOTAL" on a line of standard output, if the hidden option --progress asked for that. */
void gv_program_progress(double done, double total);

/* Reports the error and returns its exit status: 2 for wrong usage or settings, else 1. */
int gv_program_fail(const GError *error);

/* Before any thread starts: makes SIGINT, SIGTERM and SIGHUP wait for gv_program_next_signal, which gives 0
 * if none comes in time. */
void gv_program_hold_signals(void);
int gv_program_next_signal(int timeout_ms);

/* Add the recording, channel and export sinks to an engine that is not open yet. `out` is analyze's folder,
 * and NULL for the service. `feed` may be NULL. */
bool gv_lab_attach(gv_engine *engine, const char *out, gv_load_feed *feed, GError **error);

/* Opens load.file, if there is one, and adds the --set that declares its channel: the settings are then to be
 * gathered again. */
bool gv_arguments_add_load(gv_arguments *arguments, const gv_settings *settings, gv_load_feed **feed,
                           GError **error);
