/* Replies on standard output, for people and for scripts. Main thread. */
#pragma once

#include "subcommand.h"

/* One line of JSON. */
void gv_print_json(const cJSON *value);

/* An object as aligned lines of dotted key and value. */
void gv_print_tree(const cJSON *object);

/* A list of objects, with a column for each of these keys, which end with NULL. */
void gv_print_table(const cJSON *rows, const char *const *columns);

/* Sends a request, which it frees, and prints the reply: as JSON with --json, else through `show`. */
bool gv_print_reply(const gv_invocation *call, cJSON *request, void (*show)(const cJSON *reply),
                    GError **error);

/* The same for a reply that tells people no more than these words do. */
bool gv_print_done(const gv_invocation *call, cJSON *request, const char *words, GError **error);

/* The reply to a change of settings: what was rebuilt, and any gap in capture. */
void gv_print_change(const cJSON *reply);

/* Whether any JSON has been printed, so that a failure need not add a second object. */
bool gv_printed_json(void);

/* A line of a two-column table. Control characters in the value are shown, not obeyed. */
void gv_print_row(const char *label, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Calls `visit` with the dotted key of every member that is not itself an object with members. */
void gv_visit_leaves(const cJSON *object, void (*visit)(const char *key, const cJSON *value, void *context),
                     void *context);

/* The caller frees the results of the rest. */

/* The values of a list, with commas between them. */
char *gv_format_list(const cJSON *list);

/* A value as it would be typed after KEY=: a plain string bare, all else as JSON. */
char *gv_format_value(const cJSON *value);

/* Text from elsewhere with its control characters replaced, so that it cannot steer a terminal. */
char *gv_format_plain(const char *text);

/* The choices, or the limits and unit, of a described setting or a camera feature. Empty if it has none. */
char *gv_format_range(const cJSON *row);

/* A described setting's type, range, default and cost of change. */
char *gv_format_setting(const cJSON *row);

/* A paragraph broken into indented lines. */
char *gv_format_wrapped(const char *text, int indent);
