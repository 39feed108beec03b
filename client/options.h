/* gvctl's command line: the general options, which may stand anywhere, a subcommand and its own options.
 * Main thread. */
#pragma once

#include "subcommand.h"

/* The general options that do not concern the target. */
extern const GOptionEntry gv_output_options[];

/* Fills in the call's `json`, `arguments` and `count`; the caller frees the arguments with g_strfreev.
 * For --help and --version it prints and exits. */
const gv_subcommand *gv_options_parse(char **argv, gv_invocation *call, GError **error);

/* Reads a whole number that was given for an option. */
bool gv_option_integer(const char *option, const char *text, int64_t min, int64_t max, int64_t *value,
                       GError **error);
