/* A counted reference to an object that several own, such as successive plans.
 * Counting is safe from any thread; the object follows its own rules. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

typedef struct {
    atomic_int references;
    void *object;
    GDestroyNotify free;
} gv_shared;

/* All of these pass NULL through. */
gv_shared *gv_shared_new(void *object, GDestroyNotify free_object);
gv_shared *gv_shared_ref(gv_shared *shared);
void gv_shared_unref(gv_shared *shared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_shared, gv_shared_unref)

static inline void *gv_shared_object(const gv_shared *shared) {
    return shared ? shared->object : nullptr;
}
