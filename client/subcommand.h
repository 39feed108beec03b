/* gvctl's table of subcommands. A row drives parsing, --help, the manual page and shell completion.
 * Rows are static; a subcommand runs on the main thread. */
#pragma once

#include "connection.h"

/* One run of gvctl. It owns everything here. */
typedef struct {
    const gv_target *target;
    gv_connection *daemon; /* connects at its first request */
    bool json;             /* print JSON for scripts instead of text for people */
    char **arguments;      /* what follows the subcommand's name, less the options; ends with NULL */
    int count;
} gv_invocation;

/* What the shell offers for a subcommand's arguments. */
typedef enum {
    GV_COMPLETE_NOTHING,
    GV_COMPLETE_FILES,
    GV_COMPLETE_KEYS,
    GV_COMPLETE_ASSIGNMENTS,
    GV_COMPLETE_MEMORY_MODES,
    GV_COMPLETE_TOPICS,
} gv_completion;

/* The words of such a kind; none for files. Free them with g_strfreev. */
char **gv_completion_words(gv_completion kind);

enum { GV_ANY_COUNT = 1 << 20 };

typedef struct {
    const char *name;      /* one word, or two for a member of a group: "camera list" */
    const char *arguments; /* for the usage line, as in "NAME [FILE]"; NULL for none */
    int min_arguments, max_arguments;
    const char *summary;         /* one line, with no full stop */
    const char *details;         /* a paragraph; NULL takes the help of the daemon's command of this name */
    const GOptionEntry *options; /* NULL, or entries that fill the subcommand's own static variables */
    gv_completion completion;
    /* False with *error set: gvctl prints it, and exits with 2 for GV_ERROR_INVALID, else 1. */
    bool (*run)(const gv_invocation *call, GError **error);
} gv_subcommand;

/* Each file of subcommands defines one list, which ends with an empty row. */
extern const gv_subcommand gv_status_subcommands[], gv_run_subcommands[], gv_settings_subcommands[],
    gv_watch_subcommands[], gv_snap_subcommands[], gv_camera_subcommands[], gv_record_subcommands[],
    gv_check_subcommands[], gv_channel_subcommands[], gv_view_subcommands[], gv_metrics_subcommands[],
    gv_live_subcommands[], gv_scale_subcommands[], gv_export_subcommands[], gv_report_subcommands[],
    gv_keygen_subcommands[], gv_doctor_subcommands[], gv_manual_subcommands[], gv_completion_subcommands[];

/* The rows of all lists, in the order of --help. NULL past the last. */
const gv_subcommand *gv_subcommand_at(int index);

/* The row that the first one or two words name; *used is how many. An error suggests the nearest name. */
const gv_subcommand *gv_subcommand_find(char *const *words, int *used, GError **error);

/* The paragraph for --help and the manual page, or NULL. */
const char *gv_subcommand_details(const gv_subcommand *subcommand);

/* The name and the arguments. The caller frees it. */
char *gv_subcommand_usage(const gv_subcommand *subcommand);

/* From this call on, SIGINT and SIGTERM make gv_interrupted true instead of ending the process. */
void gv_catch_interrupts(void);
bool gv_interrupted(void);
