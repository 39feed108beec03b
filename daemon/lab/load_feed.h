/* Gives frames their load from load.file: by an image's name where the file lists it, and else by its time.
 * One thread at a time gives it frames, in their order. */
#pragma once

#include "lab/alignment.h"

#include <stdint.h>

typedef struct gv_load_feed gv_load_feed;

/* Leaves *feed NULL if there is no load.file. */
bool gv_load_feed_open(const gv_settings *settings, gv_load_feed **feed, GError **error);
void gv_load_feed_free(gv_load_feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_load_feed, gv_load_feed_free)

/* "load.channels=…", with the file's channel in the place of the force, or else last. */
const char *gv_load_feed_assignment(const gv_load_feed *feed);
int gv_load_feed_channel(const gv_load_feed *feed);

/* load.offset is the file's time at the first frame's reference; later ones do not count. Names may be NULL.
 */
void gv_load_feed_reference(gv_load_feed *feed, const char *name, int64_t taken_ns);

/* Before the first frame: finds the offset as load.align asks. The second then says so; else it is NULL. */
bool gv_load_feed_align(gv_load_feed *feed, gv_alignment alignment, const gv_strain_history *frames,
                        GError **error);
const char *gv_load_feed_aligned(const gv_load_feed *feed);

/* NaN where the file has no value. */
double gv_load_feed_value(gv_load_feed *feed, const char *name, int64_t taken_ns);

/* Whether the frames have neither times nor names that the file knows. Any thread. */
bool gv_load_feed_hopeless(const gv_load_feed *feed);

/* After the last frame: fails if none got a value, and warns if some did not. */
bool gv_load_feed_finish(const gv_load_feed *feed, GError **error);

/* That warning as a new text, or NULL. */
char *gv_load_feed_missed_frames(const gv_load_feed *feed);

/* A new sentence if the file's greatest load lies well above that of all the frames; else NULL. */
char *gv_load_feed_missed_peak(const gv_load_feed *feed);
