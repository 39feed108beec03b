/* gvctl: the command line for gpuvisiond. */
#include "options.h"
#include "print.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

static bool run(char **argv, gv_invocation *call, GError **error) {
    g_auto(gv_target) target = {};
    const gv_subcommand *subcommand = gv_options_parse(argv, call, error);
    if (!subcommand || !gv_target_init(&target, error))
        return false;
    g_autoptr(gv_connection) connection = gv_connection_new(&target);
    gv_invocation connected = *call;
    connected.target = &target;
    connected.daemon = connection;
    if (!subcommand->run(&connected, error))
        return false;
    if (fflush(stdout) != 0 || ferror(stdout))
        return gv_fail(error, GV_ERROR_IO, "standard output could not be written: %s", g_strerror(errno));
    return true;
}

int main(int argc, char **argv) {
    (void)argc;
    /* Text is UTF-8 and numbers have a decimal point, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    g_set_prgname("gvctl");
    g_autoptr(GError) error = nullptr;
    gv_invocation call = {};
    bool done = run(argv, &call, &error);
    g_strfreev(call.arguments);
    if (done)
        return EXIT_DONE;
    if (call.json && !gv_printed_json()) {
        g_autoptr(cJSON) refusal = gv_wire_refusal(error);
        gv_print_json(refusal);
    }
    fflush(stdout);
    fprintf(stderr, "gvctl: %s\n", error->message);
    return g_error_matches(error, GV_ERROR, GV_ERROR_INVALID) ? EXIT_USAGE : EXIT_FAILED;
}
