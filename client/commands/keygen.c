/* gvctl keygen: CURVE key pairs for clients and daemons. It never prints a secret key. */
#include "print.h"

#include <errno.h>
#include <stdio.h>

static gboolean show;

static bool create(gv_keys *keys, const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return gv_fail(error, GV_ERROR_STATE,
                       "%s exists, and is never replaced. --show prints its public key.", path);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return gv_fail(error, GV_ERROR_IO, "%s could not be made: %s", folder, g_strerror(errno));
    return gv_keys_generate(keys, error) && gv_keys_save(keys, path, error);
}

static bool run_keygen(const gv_invocation *call, GError **error) {
    const char *given = call->count ? call->arguments[0] : call->target->key_file;
    g_autofree char *path = given ? g_strdup(given) : gv_target_default_key_file();
    gv_keys keys;
    if (!(show ? gv_keys_load(&keys, path, error) : create(&keys, path, error)))
        return false;
    if (call->json) {
        g_autoptr(cJSON) reply = cJSON_CreateObject();
        cJSON_AddTrueToObject(reply, "ok");
        cJSON_AddStringToObject(reply, "file", path);
        cJSON_AddStringToObject(reply, "public", keys.public_key);
        gv_print_json(reply);
        return true;
    }
    if (!show)
        fprintf(stderr,
                "Wrote %s; keep it private. Below is its public key: a client's goes in the daemon's "
                "security.clients, and a daemon's is its clients' --server-key.\n",
                path);
    puts(keys.public_key);
    return true;
}

static const GOptionEntry options[] = {
    {"show", 0, 0, G_OPTION_ARG_NONE, &show, "Print the public key of a file that exists", nullptr}, {0}};

const gv_subcommand gv_keygen_subcommands[] = {
    {.name = "keygen",
     .arguments = "[FILE]",
     .max_arguments = 1,
     .summary = "Make a key pair for a client or a daemon",
     .details =
         "Writes a new CURVE key pair that only you can read, and prints its public key. Without FILE it is "
         "your own client key, which gvctl finds by itself. A daemon's file is named in its "
         "security.key_file.",
     .options = options,
     .completion = GV_COMPLETE_FILES,
     .run = run_keygen},
    {0}};
