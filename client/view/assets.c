#include "view/assets.h"

#include <glib.h>

// clang-format off
#define ASSETS(X) \
    X(index, html) X(style, css) X(icon, svg) \
    X(api, js) X(chart, js) X(charts, js) X(check, js) X(colours, js) X(controls, js) X(dom, js) \
    X(editors, js) X(field, js) X(form, js) X(health, js) X(main, js) X(overlay, js) X(preview, js) \
    X(quality, js) X(scene, js) X(shapes, js) X(specimen, js) X(state, js) X(tools, js) X(viewport, js) \
    X(banners, js) X(curves, js) X(handles, js) X(live, js) X(machine, js) X(messages, js) X(panels, js) \
    X(probes, js) X(review, js) X(saving, js) X(timeline, js) \
    X(calibration, js) X(stereo, js) X(surface, js)
// clang-format on

#define EMBED(stem, ending)                                                                                  \
    __asm__(".pushsection .rodata\n" #stem "_start: .incbin \"client/view/page/" #stem "." #ending           \
            "\"\n" #stem "_end:\n.popsection");                                                              \
    extern const char stem##_start[] __attribute__((visibility("hidden")));                                  \
    extern const char stem##_end[] __attribute__((visibility("hidden")));

#define ROW(stem, ending) {"/" #stem "." #ending, stem##_start, stem##_end},

ASSETS(EMBED)

const gv_asset *gv_asset_find(const char *path) {
    static const gv_asset assets[] = {{"/", index_start, index_end}, ASSETS(ROW)};
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++)
        if (g_str_equal(assets[i].path, path))
            return &assets[i];
    return nullptr;
}
