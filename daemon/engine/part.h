/* A counted reference to something that successive plans share, so that a change rebuilds only what it
 * affects. Counting is safe from any thread; the object follows its own rules. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    atomic_int references;
    void *object;
    GDestroyNotify free;
    char *members;     /* header members that hold for all of its results, or NULL */
    int64_t reference; /* the serial number of the reference that it holds; 0 for none */
} gv_part;

/* All of these pass NULL through. */
gv_part *gv_part_new(void *object, GDestroyNotify free_object);
gv_part *gv_part_ref(gv_part *part);
void gv_part_unref(gv_part *part);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_part, gv_part_unref)

static inline void *gv_part_object(const gv_part *part) {
    return part ? part->object : nullptr;
}
