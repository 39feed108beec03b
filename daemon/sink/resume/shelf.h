/* The folder in which one daemon keeps its state, locked against others. It holds three kinds of file: the
 * *manifest*, which is replaced whole; *parcels*, which are named after their checksum and never change; and
 * the *note*, which is overwritten in place. Used by one thread at a time, and another may put notes. */
#pragma once

#include "schema/settings.h"

typedef struct gv_shelf gv_shelf;

/* A daemon is known by its control endpoint. Where that has no shelf, it takes over one that a daemon with
 * the same configuration file (or with none, working folder) and the same source has left. */
gv_shelf *gv_shelf_open(const gv_settings *settings, const char *config, const char *endpoint,
                        GError **error);

/* Removes the folder if it is empty. */
void gv_shelf_free(gv_shelf *shelf);

/* Whether a daemon has left anything on it. */
bool gv_shelf_is_used(const gv_shelf *shelf);
void gv_shelf_clear(gv_shelf *shelf);

/* Returns the parcel's name, which the caller frees. */
char *gv_shelf_put_parcel(gv_shelf *shelf, const void *bytes, size_t size, GError **error);
GBytes *gv_shelf_parcel(const gv_shelf *shelf, const char *name, GError **error);

/* The manifest's `parcels` is an object of the names of those that it needs; others are removed. It survives
 * the end of the process and, if `durable`, a loss of power. */
bool gv_shelf_put_manifest(gv_shelf *shelf, const cJSON *manifest, bool durable, GError **error);
cJSON *gv_shelf_manifest(const gv_shelf *shelf, GError **error);
void gv_shelf_drop_manifest(gv_shelf *shelf);

/* Quick, and needs no new space on the disk. A note that is absent or torn is NULL. */
bool gv_shelf_put_note(gv_shelf *shelf, const cJSON *note, GError **error);
cJSON *gv_shelf_note(const gv_shelf *shelf);
