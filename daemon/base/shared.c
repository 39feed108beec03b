#include "base/shared.h"

gv_shared *gv_shared_new(void *object, GDestroyNotify free_object) {
    if (!object)
        return nullptr;
    gv_shared *shared = g_new0(gv_shared, 1);
    atomic_init(&shared->references, 1);
    shared->object = object;
    shared->free = free_object;
    return shared;
}

gv_shared *gv_shared_ref(gv_shared *shared) {
    if (shared)
        atomic_fetch_add(&shared->references, 1);
    return shared;
}

void gv_shared_unref(gv_shared *shared) {
    if (!shared || atomic_fetch_sub(&shared->references, 1) > 1)
        return;
    shared->free(shared->object);
    g_free(shared);
}
