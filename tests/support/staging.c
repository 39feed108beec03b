#include "support/staging.h"

#include <string.h>

gv_test_image gv_test_image_new(gv_backend *backend, gv_image_layout layout, gv_memory_kind kind,
                                bool keep_colour) {
    g_autoptr(GError) error = nullptr;
    gv_test_image made = {.arena = gv_arena_new(backend, GV_PURPOSE_RING), .kind = kind};
    made.image = (gv_image){layout, gv_arena_alloc(made.arena, kind, gv_layout_bytes(&layout))};
    if (gv_arena_check(made.arena, &error))
        made.frame = gv_frame_new(backend, &layout, keep_colour, &error);
    g_assert_no_error(error);
    return made;
}

void gv_test_image_free(gv_test_image *image) {
    gv_frame_free(image->frame);
    gv_arena_free(image->arena);
}

gv_memory_kind gv_test_memory_kind(const gv_backend *backend, GRand *random) {
    static const gv_memory_kind kinds[] = {GV_MEMORY_MAPPED, GV_MEMORY_MAPPED, GV_MEMORY_WRITE_COMBINED,
                                           GV_MEMORY_PINNED, GV_MEMORY_HOST,   GV_MEMORY_MANAGED};
    int choice = g_rand_int_range(random, 0, G_N_ELEMENTS(kinds) - !g_getenv("GPUVISION_TEST_MANAGED"));
    return gv_backend_has_gpu(backend) ? kinds[choice] : GV_MEMORY_HOST;
}

void gv_test_random_bytes(GRand *random, void *bytes, size_t count) {
    for (size_t at = 0; at < count; at += sizeof(guint32)) {
        guint32 word = g_rand_int(random);
        memcpy((char *)bytes + at, &word, MIN(sizeof word, count - at));
    }
}
