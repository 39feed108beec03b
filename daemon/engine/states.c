/* Sets of saved states. */
#include "engine/private.h"

gv_learning gv_learning_copy(const gv_learning *learning) {
    gv_learning copy = {.settings = learning->settings ? gv_settings_ref(learning->settings) : nullptr,
                        .tares = learning->tares};
    for (int maker = 0; maker < GV_RESULT_COUNT; maker++)
        copy.states[maker] = learning->states[maker] ? g_bytes_ref(learning->states[maker]) : nullptr;
    return copy;
}

void gv_learning_clear(gv_learning *learning) {
    for (int maker = 0; maker < GV_RESULT_COUNT; maker++)
        g_bytes_unref(learning->states[maker]);
    g_clear_pointer(&learning->settings, gv_settings_unref);
    *learning = (gv_learning){};
}
