/* gvctl watch: a line for each message of the chosen topics. */
#include "feed.h"
#include "options.h"
#include "print.h"
#include "result.h"
#include "schema/row.h"

#include <stdio.h>

static char *count;
static gboolean values;

static bool check_topics(char *const *topics, GError **error) {
    g_auto(GStrv) known = gv_completion_words(GV_COMPLETE_TOPICS);
    for (; *topics; topics++)
        if (!g_strv_contains((const char *const *)known, *topics))
            return gv_fail_unknown(error, "topic", *topics, (const char *const *)known);
    return true;
}

static void print_message(const gv_wire_message *message, bool json) {
    if (json) {
        g_autoptr(cJSON) whole = gv_result_json(message, values);
        gv_print_json(whole);
    } else {
        g_autofree char *line = gv_result_line(message);
        puts(line);
    }
    fflush(stdout);
}

/* Why a topic is silent, or NULL if the status shows no reason. */
static const char *silence_reason(const cJSON *status, const char *topic) {
    static const char *const stages[][2] = {
        {"sobel", "sobel"}, {"field", "correlation"}, {"gauges", "gauges"}, {"matches", "match"}};
    if (g_str_equal(topic, "event") || g_str_equal(topic, "status"))
        return nullptr;
    if (!g_str_equal(gv_json_string(status, "state", ""), "running"))
        return "the daemon is not running: see `gvctl status`";
    g_autofree char *pipeline = gv_format_list(gv_json_at(status, "pipeline"));
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
        if (g_str_equal(topic, stages[i][0]) && !strstr(pipeline, stages[i][1]))
            return "its stage is not in the pipeline: see `gvctl describe pipeline`";
    return nullptr;
}

static void explain_silence(const cJSON *status, char *const *topics) {
    for (; *topics; topics++)
        if (silence_reason(status, *topics))
            fprintf(stderr, "gvctl: waiting for %s, but %s\n", *topics, silence_reason(status, *topics));
}

static bool run_watch(const gv_invocation *call, GError **error) {
    int64_t left = INT64_MAX;
    if (!check_topics(call->arguments, error) ||
        (count && !gv_option_integer("count", count, 1, G_MAXINT, &left, error)))
        return false;
    const char *const *topics = (const char *const *)call->arguments;
    g_autoptr(gv_feed) feed = gv_feed_new(call->daemon, topics);
    bool explained = false;
    gv_catch_interrupts();
    while (left > 0 && !gv_interrupted() && !ferror(stdout)) {
        g_autoptr(gv_wire_message) message = nullptr;
        if (!gv_feed_next(feed, &message, error))
            return false;
        if (!message)
            continue;
        if (!explained && g_str_equal(message->topic, "status")) {
            explain_silence(message->header, call->arguments);
            explained = true;
        }
        if (g_strv_contains(topics, message->topic)) {
            print_message(message, call->json);
            left--;
        }
    }
    return true;
}

static const GOptionEntry options[] = {
    {"count", 0, 0, G_OPTION_ARG_STRING, &count, "End after N messages", "N"},
    {"values", 0, 0, G_OPTION_ARG_NONE, &values, "With --json, include every element of every array",
     nullptr},
    {0}};

const gv_subcommand gv_watch_subcommands[] = {
    {.name = "watch",
     .arguments = "TOPIC...",
     .min_arguments = 1,
     .max_arguments = GV_ANY_COUNT,
     .summary = "Print a line for each result of these topics",
     .details =
         "Prints a line for each message until Ctrl-C: its topic, the frame's seq, and its values, with a "
         "large array as mean [min, max]. With --json each line is the header, whose arrays gain min, "
         "mean and max, and for gauges and channels their values.",
     .options = options,
     .completion = GV_COMPLETE_TOPICS,
     .run = run_watch},
    {0}};
