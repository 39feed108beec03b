#include "source/arrivals.h"

#include "base/log.h"
#include "source/image_names.h"

#include <string.h>

/* Two cameras show themselves within this many images. */
enum { TELLING_IMAGES = 8 };

struct gv_arrivals {
    GPtrArray *first; /* stems */
    bool aids_are_frames;
    gv_label_kind kind;
    char *camera; /* the reference's label, once there is known to be another */
};

static bool find_camera(gv_arrivals *arrivals, const GPtrArray *stems, const char *reference,
                        gv_cameras *cameras) {
    if (!gv_stems_show_cameras(stems, cameras))
        return false;
    arrivals->kind = cameras->kind;
    arrivals->camera = gv_stem_camera(reference, cameras->kind);
    return arrivals->camera != nullptr;
}

gv_arrivals *gv_arrivals_new(const GPtrArray *present, const GPtrArray *frames) {
    gv_arrivals *arrivals = g_new0(gv_arrivals, 1);
    arrivals->first = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) all = gv_stems_of(present);
    g_autoptr(GPtrArray) stems = gv_stems_of(frames);
    for (guint i = 0; i < stems->len && !arrivals->aids_are_frames; i++)
        arrivals->aids_are_frames = gv_stem_is_aid(stems->pdata[i]);
    if (stems->len > 0)
        find_camera(arrivals, all, stems->pdata[0], &(gv_cameras){});
    return arrivals;
}

void gv_arrivals_free(gv_arrivals *arrivals) {
    if (!arrivals)
        return;
    g_ptr_array_unref(arrivals->first);
    g_free(arrivals->camera);
    g_free(arrivals);
}

static void note(gv_arrivals *arrivals, const char *stem) {
    if (arrivals->camera || arrivals->first->len == TELLING_IMAGES)
        return;
    g_ptr_array_add(arrivals->first, g_strdup(stem));
    gv_cameras cameras;
    if (find_camera(arrivals, arrivals->first, arrivals->first->pdata[0], &cameras))
        gv_log(LOG_WARNING, "folder",
               "%s and %s are two cameras' images; from now on only the reference's are taken",
               cameras.examples[0], cameras.examples[1]);
}

bool gv_arrivals_admit(gv_arrivals *arrivals, const char *path) {
    g_autofree char *stem = gv_stem_of(path);
    if (gv_stem_is_aid(stem) && !arrivals->aids_are_frames) {
        gv_log(LOG_WARNING, "folder", "passed over %s: " GV_AID_REASON, path);
        return false;
    }
    note(arrivals, stem);
    g_autofree char *camera = arrivals->camera ? gv_stem_camera(stem, arrivals->kind) : nullptr;
    return !camera || strcmp(camera, arrivals->camera) == 0;
}
