/* The folder in which one daemon keeps its state, locked against others. It holds three kinds of file: the
 * *manifest*, which is replaced whole; *parcels*, which are named after their checksum and never change; and
 * the *note*, which is overwritten in place. Used by one thread at a time, and another may put notes. */
#pragma once

#include "schema/settings.h"

typedef struct gv_state_folder gv_state_folder;

/* A daemon is known by its control endpoint. Where that has no state folder, it takes over one that a daemon
 * with the same configuration file (or with none, working folder) and the same source has left. */
gv_state_folder *gv_state_folder_open(const gv_settings *settings, const char *config, const char *endpoint,
                                      GError **error);

/* Removes the folder if it is empty. */
void gv_state_folder_free(gv_state_folder *state_folder);

/* Whether a daemon has left anything on it. */
bool gv_state_folder_is_used(const gv_state_folder *state_folder);
void gv_state_folder_clear(gv_state_folder *state_folder);

/* Returns the parcel's name, which the caller frees. */
char *gv_state_folder_put_parcel(gv_state_folder *state_folder, const void *bytes, size_t size,
                                 GError **error);
GBytes *gv_state_folder_parcel(const gv_state_folder *state_folder, const char *name, GError **error);

/* The manifest's `parcels` is an object of the names of those that it needs; others are removed. It survives
 * the end of the process and, if `durable`, a loss of power. */
bool gv_state_folder_put_manifest(gv_state_folder *state_folder, const cJSON *manifest, bool durable,
                                  GError **error);
cJSON *gv_state_folder_manifest(const gv_state_folder *state_folder, GError **error);
void gv_state_folder_drop_manifest(gv_state_folder *state_folder);

/* Quick, and needs no new space on the disk. A note that is absent or torn is NULL. */
bool gv_state_folder_put_note(gv_state_folder *state_folder, const cJSON *note, GError **error);
cJSON *gv_state_folder_note(const gv_state_folder *state_folder);
