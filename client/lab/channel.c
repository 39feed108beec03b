/* gvctl channel: feeds external channels from standard input. */
#include "base/clock.h"
#include "lab/sample_lines.h"
#include "print.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { READ_BYTES = 4096, LONGEST_LINE = 4096, MOST_COMPLAINTS = 10, CLOCK_TOLERANCE_S = 60 };

static gboolean timed;

typedef struct {
    gv_connection *daemon;
    gv_sample_format format;
    GString *unread;
    bool after_return; /* the last line ended in a carriage return, which a line feed may follow */
    int64_t lines, sent, refused;
} feeder;

/* Adds NAME[:UNIT] to the declared channels, or gives one its unit. Says whether that changed anything. */
static bool declare(cJSON *channels, const char *argument, GPtrArray *names) {
    const char *colon = strrchr(argument, ':');
    char *name = colon ? g_strndup(argument, colon - argument) : g_strdup(argument);
    g_ptr_array_add(names, name);
    cJSON *channel = channels->child;
    while (channel && strcmp(gv_json_string(channel, "name", ""), name) != 0)
        channel = channel->next;
    bool changed = !channel || (colon && strcmp(gv_json_string(channel, "unit", ""), colon + 1) != 0);
    if (!channel) {
        channel = cJSON_CreateObject();
        cJSON_AddStringToObject(channel, "name", name);
        cJSON_AddItemToArray(channels, channel);
    }
    if (colon)
        gv_json_put(channel, "unit", cJSON_CreateString(colon + 1));
    return changed;
}

static bool declare_all(const gv_invocation *call, GPtrArray *names, GError **error) {
    g_autoptr(cJSON) reply = gv_connection_ask(call->daemon, gv_request_new("get"), error);
    cJSON *channels = (cJSON *)gv_json_at(reply, "settings.load.channels");
    if (!channels)
        return reply && gv_fail(error, GV_ERROR_IO, "the daemon has no load.channels");
    bool changed = false;
    for (int i = 0; i < call->count; i++) {
        guint first = 0;
        changed |= declare(channels, call->arguments[i], names);
        if (g_ptr_array_find_with_equal_func(names, names->pdata[i], g_str_equal, &first) && (int)first != i)
            return gv_fail(error, GV_ERROR_INVALID, "%s is named twice", (char *)names->pdata[i]);
    }
    if (!changed)
        return true;
    cJSON *request = gv_request_new("set");
    gv_json_put(request, "settings.load.channels", cJSON_Duplicate(channels, true));
    g_autoptr(cJSON) answer = gv_connection_ask(call->daemon, request, error);
    return answer != nullptr;
}

static void warn_of_clock(const cJSON *sample) {
    double now = (double)gv_clock_wall() * 1e-9, seconds = gv_json_number(sample, "time", now);
    if (fabs(seconds - now) > CLOCK_TOLERANCE_S)
        (void)fprintf(
            stderr,
            "gvctl: the first time is %.0f s from now; times must be since 1970 to meet live frames\n",
            seconds - now);
}

/* A bad line is named and passed over, so that one garbled reading does not end a test's load signal. */
static bool take_line(feeder *self, const char *line, cJSON *batch, GError **error) {
    cJSON *sample = nullptr;
    g_autoptr(GError) problem = nullptr;
    self->lines++;
    if (gv_sample_line_parse(&self->format, line, &sample, &problem)) {
        if (sample && self->sent++ == 0)
            warn_of_clock(sample);
        return !sample || cJSON_AddItemToArray(batch, sample);
    }
    g_autofree char *message = gv_format_plain(problem->message);
    if (problem->code == GV_ERROR_INVALID)
        return gv_fail(error, GV_ERROR_INVALID, "line %" G_GINT64_FORMAT ": %s", self->lines, message);
    if (++self->refused <= MOST_COMPLAINTS)
        (void)fprintf(stderr, "gvctl: line %" G_GINT64_FORMAT ": %s\n", self->lines, message);
    return true;
}

/* Sends the whole lines that have been read, in one request. */
static bool send_lines(feeder *self, GError **error) {
    g_autoptr(cJSON) request = gv_request_new("samples");
    cJSON *batch = cJSON_AddArrayToObject(request, "samples");
    char *line = self->unread->str;
    for (char *end = strpbrk(line, "\r\n"); end; line = end + 1, end = strpbrk(line, "\r\n")) {
        bool second_half = end == line && *end == '\n' && self->after_return;
        self->after_return = *end == '\r';
        *end = '\0';
        if (!second_half && !take_line(self, line, batch, error))
            return false;
    }
    g_string_erase(self->unread, 0, line - self->unread->str);
    if (self->unread->len > LONGEST_LINE || strlen(self->unread->str) != self->unread->len)
        return gv_fail(error, GV_ERROR_IO,
                       "line %" G_GINT64_FORMAT " is no line of numbers in plain text or UTF-8",
                       self->lines + 1);
    if (!batch->child)
        return true;
    g_autoptr(cJSON) reply = gv_connection_ask(self->daemon, g_steal_pointer(&request), error);
    return reply != nullptr;
}

static bool feed(feeder *self, GError **error) {
    char bytes[READ_BYTES];
    for (ssize_t count = 1; count > 0;) {
        count = read(STDIN_FILENO, bytes, sizeof bytes);
        if (count < 0)
            return gv_fail(error, GV_ERROR_IO, "standard input: %s", g_strerror(errno));
        g_string_append_len(self->unread, count ? bytes : "\n", count ? count : 1);
        if (!send_lines(self, error))
            return false;
    }
    if (self->refused > 0)
        return gv_fail(error, GV_ERROR_IO,
                       "%" G_GINT64_FORMAT " lines were passed over, and %" G_GINT64_FORMAT " sent",
                       self->refused, self->sent);
    return self->sent > 0 || gv_fail(error, GV_ERROR_IO, "standard input held no samples");
}

static bool run_channel(const gv_invocation *call, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) unread = g_string_new(nullptr);
    feeder self = {.daemon = call->daemon, .format = {names, timed}, .unread = unread};
    if (!declare_all(call, names, error) || !feed(&self, error))
        return false;
    if (call->json)
        printf("{\"ok\":true,\"samples\":%" G_GINT64_FORMAT "}\n", self.sent);
    else
        gv_print_row("sent", "%" G_GINT64_FORMAT " samples", self.sent);
    return true;
}

static const GOptionEntry options[] = {{"time", 0, 0, G_OPTION_ARG_NONE, &timed,
                                        "Each line begins with its time: seconds or nanoseconds since 1970",
                                        nullptr},
                                       {0}};

const gv_subcommand gv_channel_subcommands[] = {
    {.name = "channel",
     .arguments = "NAME[:UNIT]...",
     .min_arguments = 1,
     .max_arguments = GV_ANY_COUNT,
     .summary = "Feed force or other channels from standard input",
     .details =
         "Reads lines with a number for each named channel, separated by spaces, commas, semicolons or tabs. "
         "Without --time a line has the time of its arrival, so the program that writes it must not buffer "
         "its output. Channels that the daemon lacks are added to load.channels.",
     .options = options,
     .run = run_channel},
    {0}};
