/* Which daemon gvctl talks to, and with which keys: from its options, then from the environment.
 * A target owns its strings and is read-only once made, so any thread may use it. */
#pragma once

#include "net/keys.h"

typedef struct {
    char *endpoint;         /* the control endpoint */
    char *name;             /* of the instance, or NULL */
    double connect_timeout; /* seconds to wait for a daemon to be there */
    double timeout;         /* seconds to wait for its reply */
    char *server_key;       /* the daemon's public key, or NULL for an unencrypted control socket */
    char *key_file;         /* our own pair, or NULL; read when a socket needs it */
} gv_target;

/* The options that gv_target_init reads, once parsed. */
extern const GOptionEntry gv_target_options[];

typedef struct {
    const char *name, *option;
} gv_variable;

/* The environment variables that stand in for options. The list ends with an empty row. */
extern const gv_variable gv_target_variables[];

bool gv_target_init(gv_target *target, GError **error);
void gv_target_clear(gv_target *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_target, gv_target_clear)

/* Where the user's key pair is kept unless an option says otherwise. The caller frees it. */
char *gv_target_default_key_file(void);

/* Makes a socket, before it connects, a CURVE client of this server, with our pair if we have one. */
bool gv_target_encrypt(const gv_target *target, void *socket, const char *server_key, GError **error);

/* What to try when nothing answers on the control endpoint. The caller frees it. */
char *gv_target_advice(const gv_target *target);
