#include "source/pair_arrivals.h"

#include "base/log.h"
#include "source/image_names.h"

#include <string.h>

/* One camera's writer may run this many images ahead of the other's. */
enum { MOST_WAITING = 10000 };

typedef struct {
    char *path, *moment, *label;
} image;

struct gv_pair_arrivals {
    GQueue waiting;  /* of images without a partner, oldest first */
    char *labels[2]; /* of the first pair */
};

static void free_image(void *data) {
    image *self = data;
    g_free(self->path);
    g_free(self->moment);
    g_free(self->label);
    g_free(self);
}

gv_pair_arrivals *gv_pair_arrivals_new(void) {
    return g_new0(gv_pair_arrivals, 1);
}

void gv_pair_arrivals_free(gv_pair_arrivals *arrivals) {
    g_queue_clear_full(&arrivals->waiting, free_image);
    g_free(arrivals->labels[0]);
    g_free(arrivals->labels[1]);
    g_free(arrivals);
}

/* NULL unless its name tells one of the two cameras. */
static image *read_name(const gv_pair_arrivals *self, const char *path) {
    g_autofree char *stem = gv_stem_of(path);
    for (gv_label_kind kind = 0; kind < GV_LABEL_KINDS; kind++) {
        g_autofree char *label = gv_stem_camera(stem, kind);
        if (!label ||
            (self->labels[0] && strcmp(label, self->labels[0]) != 0 && strcmp(label, self->labels[1]) != 0))
            continue;
        image *named = g_new(image, 1);
        *named = (image){g_strdup(path), gv_stem_moment(stem, kind), g_steal_pointer(&label)};
        return named;
    }
    return nullptr;
}

static void give_up_oldest(gv_pair_arrivals *self) {
    image *lone = g_queue_pop_head(&self->waiting);
    gv_log(LOG_WARNING, "folder", "passed over %s: it has no partner from the other camera", lone->path);
    free_image(lone);
}

static int differs_from_partner(const void *candidate, const void *own) {
    const image *a = candidate, *b = own;
    return strcmp(a->moment, b->moment) != 0 || strcmp(a->label, b->label) == 0;
}

/* Each camera's images come in order, so one that is older than a whole pair's will get no partner. */
bool gv_pair_arrivals_add(gv_pair_arrivals *arrivals, const char *path, char *pair[2]) {
    image *own = read_name(arrivals, path);
    if (!own) {
        gv_log(LOG_WARNING, "folder", "passed over %s: its name tells neither camera", path);
        return false;
    }
    const GList *found = g_queue_find_custom(&arrivals->waiting, own, differs_from_partner);
    if (!found) {
        g_queue_push_tail(&arrivals->waiting, own);
        if (arrivals->waiting.length > MOST_WAITING)
            give_up_oldest(arrivals);
        return false;
    }
    while (arrivals->waiting.head != found)
        give_up_oldest(arrivals);
    image *other = g_queue_pop_head(&arrivals->waiting);
    bool own_first = strcmp(own->label, other->label) < 0;
    image *both[] = {own_first ? own : other, own_first ? other : own};
    for (int view = 0; view < 2; view++) {
        pair[view] = g_steal_pointer(&both[view]->path);
        if (!arrivals->labels[view])
            arrivals->labels[view] = g_steal_pointer(&both[view]->label);
        free_image(both[view]);
    }
    return true;
}
