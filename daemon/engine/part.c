#include "engine/part.h"

gv_part *gv_part_new(void *object, GDestroyNotify free_object) {
    if (!object)
        return nullptr;
    gv_part *part = g_new0(gv_part, 1);
    atomic_init(&part->references, 1);
    part->object = object;
    part->free = free_object;
    return part;
}

gv_part *gv_part_ref(gv_part *part) {
    if (part)
        atomic_fetch_add(&part->references, 1);
    return part;
}

void gv_part_unref(gv_part *part) {
    if (!part || atomic_fetch_sub(&part->references, 1) > 1)
        return;
    part->free(part->object);
    g_free(part->members);
    g_free(part);
}
