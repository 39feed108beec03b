#include "base/log.h"

#include <stdio.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

void gv_log(int priority, const char *type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* Names that users chose must not start a line of their own, or steer the terminal. */
    for (char *at = message; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    if (g_log_writer_is_journald(STDERR_FILENO) &&
        sd_journal_send("MESSAGE=%s", message, "PRIORITY=%d", priority, "GPUVISION_EVENT=%s", type,
                        "SYSLOG_IDENTIFIER=gpuvisiond", nullptr) == 0)
        return;
    const char *label = priority == LOG_WARNING ? "warning: " : "";
    /* On a terminal, a progress bar may be on the line. */
    (void)fprintf(stderr, "%sgpuvisiond: %s%s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "",
                  priority == LOG_ERR ? "error: " : label, message);
}
