/* Another run of this program, as a child process that can be watched and ended. Main thread. */
#pragma once

#include "base/error.h"

typedef struct gv_job_process gv_job_process;

/* `arguments` follow the program's name, and end with NULL. Its messages go to a file at `log`. */
gv_job_process *gv_job_start(char *const *arguments, const char *log, GError **error);

/* Ends it, and whatever it started, if it still runs. */
void gv_job_free(gv_job_process *job);

/* Never waits. True once it has ended. */
bool gv_job_poll(gv_job_process *job);

/* From 0 to 1, or NaN while it has not said. */
double gv_job_progress(const gv_job_process *job);

/* After its end: a new sentence if it failed, or else NULL; and a new list of its warnings. */
char *gv_job_failure(const gv_job_process *job);
char **gv_job_warnings(const gv_job_process *job);
