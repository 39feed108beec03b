/* Replies on standard output, for people and for scripts. Main thread. */
#pragma once

#include "subcommand.h"

/* One line of JSON. */
void gv_print_json(const cJSON *value);

/* An object as aligned lines of dotted key and value. */
void gv_print_tree(const cJSON *object);

/* Sends a request, which it frees, and prints the reply: as JSON with --json, else through `show`. */
bool gv_print_reply(const gv_invocation *call, cJSON *request, void (*show)(const cJSON *reply),
                    GError **error);
