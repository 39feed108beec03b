#include "engine/reference.h"

#include <string.h>

static void free_reference(void *object) {
    gv_reference *reference = object;
    g_free(reference->image.data);
    g_free(reference);
}

gv_shared *gv_reference_keep(const gv_reference *reference, GError **error) {
    size_t bytes = gv_layout_bytes(&reference->image.layout);
    void *pixels = g_try_malloc(bytes);
    if (!pixels) {
        gv_error_set(error, GV_ERROR_MEMORY, "no memory for the reference image");
        return nullptr;
    }
    gv_reference *kept = g_memdup2(reference, sizeof *reference);
    kept->image.data = memcpy(pixels, reference->image.data, bytes);
    kept->info.replay = nullptr;
    return gv_shared_new(kept, free_reference);
}
