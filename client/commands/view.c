/* gvctl view: serves the live view, or the review of a stored test, to a browser on this computer. */
#include "daemon_program.h"
#include "live.h"
#include "options.h"
#include "print.h"
#include "view/server.h"

#include <stdio.h>
#include <stdlib.h>

enum { NAP_US = 100000 };

static char *port, *out, *config;
static char **assignments;
static gboolean live;

static void announce(const gv_invocation *call, const char *address) {
    if (call->json) {
        g_autoptr(cJSON) reply = cJSON_CreateObject();
        cJSON_AddTrueToObject(reply, "ok");
        cJSON_AddStringToObject(reply, "url", address);
        gv_print_json(reply);
    } else {
        printf("Open the %s at %s\nCtrl-C ends it.\n\n", call->count ? "review" : "live view", address);
    }
    fflush(stdout);
}

static gv_reviewer *open_review(const gv_invocation *call, GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    gv_pass_on(words, "--out=", out);
    gv_pass_on(words, "--config=", config);
    gv_pass_all(words, "--set=", assignments);
    for (char **path = call->arguments; *path; path++)
        gv_pass_on(words, **path == '-' ? "./" : "", *path);
    g_ptr_array_add(words, nullptr);
    return gv_reviewer_start((char *const *)words->pdata, error);
}

static bool run_view(const gv_invocation *call, GError **error) {
    int64_t number = 0;
    if (port && !gv_option_integer("port", port, 0, G_MAXUINT16, &number, error))
        return false;
    if (call->count ? live : out || config || assignments)
        return gv_fail(error, GV_ERROR_INVALID, "%s",
                       call->count ? "--live is for a daemon, not for a PATH"
                                   : "--out, --config and --set are for the review of a PATH");
    gv_reviewer *reviewer = call->count ? open_review(call, error) : nullptr;
    if (call->count && !reviewer)
        return false;
    gv_catch_interrupts();
    const gv_server *server = gv_server_new(call->target, reviewer, (int)number, error);
    if (!server) {
        if (reviewer)
            gv_reviewer_stop(reviewer);
        return false;
    }
    g_autofree char *address = gv_server_address(server);
    announce(call, address);
    if (live)
        gv_live_show(call, INT64_MAX);
    while (!live && !gv_interrupted())
        g_usleep(NAP_US);
    exit(!reviewer || gv_reviewer_stop(reviewer) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static const GOptionEntry options[] = {
    {"port", 0, 0, G_OPTION_ARG_STRING, &port, "Listen on this port of 127.0.0.1 instead of a free one",
     "PORT"},
    {"live", 0, 0, G_OPTION_ARG_NONE, &live, "Show live values in the terminal too", nullptr},
    {"out", 0, 0, G_OPTION_ARG_FILENAME, (void *)&out,
     "A review saves into this folder, not into NAME-review", "DIR"},
    {"config", 0, 0, G_OPTION_ARG_FILENAME, (void *)&config, "A review begins with this file's settings",
     "FILE"},
    {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&assignments, "A review begins with this setting",
     "KEY=VALUE"},
    {0}};

const gv_subcommand gv_view_subcommands[] = {
    {.name = "view",
     .arguments = "[PATH...]",
     .max_arguments = GV_ANY_COUNT,
     .summary = "Serve the live view, or review a stored test, in a browser",
     .details =
         "Serves a page, on loopback only, in which to set up, watch and record a test. With a recording, a "
         "results file, a folder of images or a video, the page reviews that instead, and needs no daemon. "
         "The address that it "
         "prints holds a token: whoever has it can drive the daemon as you, until gvctl view ends.",
     .options = options,
     .completion = GV_COMPLETE_FILES,
     .run = run_view},
    {0}};
