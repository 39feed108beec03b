/* Building a command line that runs gpuvisiond on this machine. Any thread. */
#pragma once

#include <glib.h>

/* The one that was installed or built beside this program, or else the one on the path. The caller frees it.
 */
char *gv_daemon_program(void);

/* Adds the option and its value as one new word, unless the value is NULL; and the same for each of a list.
 */
void gv_pass_on(GPtrArray *words, const char *option, const char *value);
void gv_pass_all(GPtrArray *words, const char *option, char *const *values);
