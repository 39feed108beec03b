/* gvctl channel: feeds external channels from standard input. */
#include "base/clock.h"
#include "lab/sample_lines.h"
#include "print.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 16,
    LONGEST_LINE = 4096,
    LARGEST_REQUEST = 4096,
    MOST_COMPLAINTS = 10,
    LULL_MS = 20
};
/* No instrument writes lines as fast as a file is read. */
enum { FILE_LINES = 20, FILE_LINES_A_SECOND = 20000 };
constexpr int64_t SECOND = 1000000000;
/* A clock that is off this early ends the feed. Later a test is under way, and the clock may be put right. */
constexpr int64_t START_NS = 3 * SECOND;
/* Long enough for its machine to restart. */
constexpr int64_t LONGEST_ABSENCE_NS = 600 * SECOND;

static gboolean timed;

typedef struct {
    const gv_invocation *call;
    gv_connection *daemon;
    gv_sample_format format;
    GString *unread;
    bool after_return; /* the last line ended in a carriage return, which a line feed may follow */
    int64_t lines, sent, refused;
    int64_t first_read, last_read, next_look;
    int64_t bunched_before, bunched; /* by the daemon's count */
    bool clock_off;
    int64_t lost_at; /* when the daemon stopped answering; 0 while it answers */
} feeder;

/* Adds NAME[:UNIT] to the declared channels, or gives one its unit. Says whether that changed anything. */
static bool declare(cJSON *channels, const char *argument, GPtrArray *names, GPtrArray *units) {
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
    g_ptr_array_add(units, g_strdup(gv_json_string(channel, "unit", "")));
    return changed;
}

static bool declare_all(const gv_invocation *call, GPtrArray *names, GPtrArray *units, GError **error) {
    g_autoptr(cJSON) reply = gv_connection_ask(call->daemon, gv_request_new("get"), error);
    cJSON *channels = (cJSON *)gv_json_at(reply, "settings.load.channels");
    if (!channels)
        return reply && gv_fail(error, GV_ERROR_IO, "the daemon has no load.channels");
    bool changed = false;
    for (int i = 0; i < call->count; i++) {
        guint first = 0;
        changed |= declare(channels, call->arguments[i], names, units);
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

/* A bad line is named and passed over, so that one garbled reading does not end a test's load signal. */
static bool take_line(feeder *self, const char *line, cJSON *batch, GError **error) {
    cJSON *sample = nullptr;
    g_autoptr(GError) problem = nullptr;
    self->lines++;
    if (gv_sample_line_parse(&self->format, line, &sample, &problem))
        return !sample || cJSON_AddItemToArray(batch, sample);
    g_autofree char *message = gv_format_plain(problem->message);
    if (problem->code == GV_ERROR_INVALID)
        return gv_fail(error, GV_ERROR_INVALID, "line %" G_GINT64_FORMAT ": %s", self->lines, message);
    if (++self->refused <= MOST_COMPLAINTS)
        (void)fprintf(stderr, "gvctl: line %" G_GINT64_FORMAT ": %s\n", self->lines, message);
    return true;
}

/* Takes the error. A daemon that is restarted goes on with its test, so the feed waits for it. */
static bool bear_absence(feeder *self, GError *failure, GError **error) {
    if (!g_error_matches(failure, GV_ERROR, GV_ERROR_UNAVAILABLE) ||
        (self->lost_at && gv_clock_steady() - self->lost_at > LONGEST_ABSENCE_NS)) {
        g_propagate_error(error, failure);
        return false;
    }
    g_error_free(failure);
    if (!self->lost_at) {
        self->lost_at = gv_clock_steady();
        (void)fputs("gvctl: the daemon does not answer; lines are passed over until it is back\n", stderr);
    }
    return true;
}

static bool find_daemon_again(feeder *self, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(g_free);
    GError *failure = nullptr;
    if (!declare_all(self->call, names, units, &failure))
        return bear_absence(self, failure, error);
    self->lost_at = self->bunched_before = 0;
    (void)fputs("gvctl: the daemon is back\n", stderr);
    return true;
}

static bool send_batch(feeder *self, cJSON *batch, GError **error) {
    while (batch->child && !self->lost_at) {
        cJSON *request = gv_request_new("samples"), *samples = cJSON_AddArrayToObject(request, "samples");
        int count = 0;
        for (; batch->child && count * self->format.names->len < LARGEST_REQUEST; count++)
            cJSON_AddItemToArray(samples, cJSON_DetachItemViaPointer(batch, batch->child));
        g_autoptr(GError) refusal = nullptr;
        g_autoptr(cJSON) reply = gv_connection_ask(self->daemon, request, &refusal);
        bool clock_off = refusal && g_error_matches(refusal, GV_ERROR, GV_ERROR_STATE);
        if (clock_off && self->last_read - self->first_read < START_NS)
            return gv_fail(error, GV_ERROR_INVALID, "%s", refusal->message);
        /* A daemon that came back between two lines may have forgotten the channels. */
        if (g_error_matches(refusal, GV_ERROR, GV_ERROR_INVALID) && self->sent > 0)
            self->lost_at = gv_clock_steady();
        else if (refusal && !clock_off && !bear_absence(self, g_steal_pointer(&refusal), error))
            return false;
        if (clock_off && !self->clock_off) {
            g_autofree char *message = gv_format_plain(refusal->message);
            (void)fprintf(stderr, "gvctl: %s\n", message);
        }
        self->clock_off = clock_off;
        *(reply ? &self->sent : &self->refused) += count;
    }
    self->refused += cJSON_GetArraySize(batch);
    return !self->lost_at || find_daemon_again(self, error);
}

/* Sends the whole lines that have been read. */
static bool send_lines(feeder *self, GError **error) {
    g_autoptr(cJSON) batch = cJSON_CreateArray();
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
    return send_batch(self, batch, error);
}

#define BLOCK_ADVICE                                                                                         \
    "so their times are unknown and the frames among them get no value. Make the writer flush each line "    \
    "(python -u, stdbuf -oL), or begin each with its time and use --time"

static bool count_bunched(const feeder *self, int64_t *count, GError **error) {
    g_autoptr(cJSON) status = gv_connection_ask(self->daemon, gv_request_new("status"), error);
    const cJSON *channel = nullptr;
    cJSON_ArrayForEach(channel, gv_json_at(status, "load.channels")) {
        if (strcmp(gv_json_string(channel, "name", ""), self->format.names->pdata[0]) == 0)
            *count = (int64_t)gv_json_number(channel, "bunched", 0) - self->bunched_before;
    }
    return status != nullptr;
}

/* Asks only in a lull, so as to hold no line up. */
static bool look_for_blocks(feeder *self, GError **error) {
    if (timed || self->lost_at || self->bunched > 0 || gv_clock_steady() < self->next_look ||
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, LULL_MS) != 0)
        return true;
    self->next_look = gv_clock_steady() + SECOND;
    GError *failure = nullptr;
    if (!count_bunched(self, &self->bunched, &failure))
        return bear_absence(self, failure, error);
    if (self->bunched > 0)
        (void)fputs("gvctl: lines came in a block, " BLOCK_ADVICE "\n", stderr);
    return true;
}

static bool take_last_line(feeder *self, GError **error) {
    if (gv_sample_line_is_whole(&self->format, self->unread->str)) {
        g_string_append_c(self->unread, '\n');
        return send_lines(self, error);
    }
    self->refused++;
    (void)fprintf(stderr,
                  "gvctl: line %" G_GINT64_FORMAT ": it has no line end, so it may have been cut short\n",
                  self->lines + 1);
    return true;
}

/* One hitch on a busy machine costs a few values, and is no failure of the feed. */
static bool sum_up(feeder *self, GError **error) {
    if (!timed && !self->lost_at && !count_bunched(self, &self->bunched, error))
        return false;
    double seconds = (double)(self->last_read - self->first_read) / SECOND;
    if (!timed && self->sent > FILE_LINES && (double)self->sent > FILE_LINES_A_SECOND * seconds)
        self->bunched = self->sent;
    if (self->bunched > self->sent / 4)
        return gv_fail(error, GV_ERROR_IO,
                       "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " lines came in blocks, " BLOCK_ADVICE,
                       MIN(self->bunched, self->sent), self->sent);
    if (self->refused > 0)
        return gv_fail(error, GV_ERROR_IO,
                       "%" G_GINT64_FORMAT " lines were passed over, and %" G_GINT64_FORMAT " sent",
                       self->refused, self->sent);
    return self->sent > 0 || gv_fail(error, GV_ERROR_IO, "standard input held no samples");
}

static bool feed(feeder *self, GError **error) {
    g_autofree char *bytes = g_malloc(READ_BYTES);
    if (!timed && !count_bunched(self, &self->bunched_before, error))
        return false;
    for (ssize_t count; (count = read(STDIN_FILENO, bytes, READ_BYTES)) != 0;) {
        if (count < 0)
            return gv_fail(error, GV_ERROR_IO, "standard input: %s", g_strerror(errno));
        self->last_read = gv_clock_steady();
        if (!self->format.started)
            self->first_read = self->last_read;
        g_string_append_len(self->unread, bytes, count);
        if (!send_lines(self, error) || !look_for_blocks(self, error))
            return false;
    }
    return take_last_line(self, error) && sum_up(self, error);
}

static bool run_channel(const gv_invocation *call, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) unread = g_string_new(nullptr);
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(g_free);
    feeder self = {.call = call,
                   .daemon = call->daemon,
                   .format = {.names = names, .units = units, .timed = timed},
                   .unread = unread};
    if (!declare_all(call, names, units, error) || !feed(&self, error))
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
         "its output: lines that come in blocks give no values. Nor does a clock that is off, or a heading "
         "with another unit. Channels that the daemon lacks are added to load.channels.",
     .options = options,
     .run = run_channel},
    {0}};
