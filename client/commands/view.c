/* gvctl view: serves the live view to a browser on this computer. */
#include "live.h"
#include "options.h"
#include "print.h"
#include "view/server.h"

#include <stdio.h>
#include <stdlib.h>

enum { NAP_US = 100000 };

static char *port;
static gboolean live;

static void announce(const gv_invocation *call, const char *address) {
    if (call->json) {
        g_autoptr(cJSON) reply = cJSON_CreateObject();
        cJSON_AddTrueToObject(reply, "ok");
        cJSON_AddStringToObject(reply, "url", address);
        gv_print_json(reply);
    } else {
        printf("Open the live view at %s\nCtrl-C ends it.\n\n", address);
    }
    fflush(stdout);
}

static bool run_view(const gv_invocation *call, GError **error) {
    int64_t number = 0;
    if (port && !gv_option_integer("port", port, 0, G_MAXUINT16, &number, error))
        return false;
    gv_catch_interrupts();
    const gv_server *server = gv_server_new(call->target, (int)number, error);
    if (!server)
        return false;
    g_autofree char *address = gv_server_address(server);
    announce(call, address);
    if (live)
        gv_live_show(call, INT64_MAX);
    while (!live && !gv_interrupted())
        g_usleep(NAP_US);
    exit(EXIT_SUCCESS);
}

static const GOptionEntry options[] = {
    {"port", 0, 0, G_OPTION_ARG_STRING, &port, "Listen on this port of 127.0.0.1 instead of a free one",
     "PORT"},
    {"live", 0, 0, G_OPTION_ARG_NONE, &live, "Show live values in the terminal too", nullptr},
    {0}};

const gv_subcommand gv_view_subcommands[] = {
    {.name = "view",
     .summary = "Serve the live view to a browser on this computer",
     .details =
         "Serves a page, on loopback only, in which to set up, watch and record a test. The address that it "
         "prints holds a token: whoever has it can drive the daemon as you, until gvctl view ends.",
     .options = options,
     .run = run_view},
    {0}};
