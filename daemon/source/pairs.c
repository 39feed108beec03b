#include "source/pairs.h"

#include "source/folder.h"
#include "source/image_names.h"

#include <string.h>

static GPtrArray *new_paths(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

static GHashTable *new_map(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* What the two images of a moment share: the stem, less the label of this kind if `kind` is one. */
static char *moment_of(const char *path, gv_label_kind kind) {
    g_autofree char *stem = gv_stem_of(path);
    char *moment = kind < GV_LABEL_KINDS ? gv_stem_moment(stem, kind) : nullptr;
    return moment ? moment : g_steal_pointer(&stem);
}

/* Pairs by name, and gives the number of pairs; -1 where two images of one camera share a name. */
static int join(gv_pairs *pairs, GPtrArray *const views[2], gv_label_kind kind, GError **error) {
    g_autoptr(GHashTable) firsts = new_map();
    g_autoptr(GHashTable) seconds = new_map();
    for (int view = 0; view < 2; view++) {
        for (guint i = 0; i < views[view]->len; i++) {
            const char *path = views[view]->pdata[i];
            if (!g_hash_table_insert(view ? seconds : firsts, moment_of(path, kind), g_strdup(path))) {
                gv_error_set(error, GV_ERROR_INVALID, "%s: another image of that camera has the same name",
                             path);
                return -1;
            }
        }
    }
    g_ptr_array_set_size(pairs->lone, 0);
    for (int view = 0; view < 2; view++) {
        for (guint i = 0; i < views[view]->len; i++) {
            const char *path = views[view]->pdata[i];
            g_autofree char *moment = moment_of(path, kind);
            const char *partner = g_hash_table_lookup(view ? firsts : seconds, moment);
            if (!partner)
                g_ptr_array_add(pairs->lone, g_strdup(path));
            else if (view == 0)
                g_hash_table_insert(pairs->seconds, g_strdup(path), g_strdup(partner));
        }
    }
    return (int)g_hash_table_size(pairs->seconds);
}

/* By their names where those agree, and else in order. */
static bool pair_folders(gv_pairs *pairs, char *const *folders, GError **error) {
    pairs->cameras = 2;
    pairs->firsts = gv_folder_images(folders[0], error);
    g_autoptr(GPtrArray) seconds = pairs->firsts ? gv_folder_images(folders[1], error) : nullptr;
    if (!seconds)
        return false;
    static const gv_label_kind ways[] = {GV_LABEL_KINDS, GV_LABEL_WORD, GV_LABEL_ENDING};
    for (size_t way = 0; way < G_N_ELEMENTS(ways); way++)
        if (join(pairs, (GPtrArray *[]){pairs->firsts, seconds}, ways[way], nullptr) > 0)
            return true;
    if (pairs->firsts->len != seconds->len)
        return gv_fail(error, GV_ERROR_INVALID,
                       "%s has %u images and %s has %u, and their names do not pair them", folders[0],
                       pairs->firsts->len, folders[1], seconds->len);
    g_ptr_array_set_size(pairs->lone, 0);
    for (guint i = 0; i < seconds->len; i++)
        g_hash_table_insert(pairs->seconds, g_strdup(pairs->firsts->pdata[i]), g_strdup(seconds->pdata[i]));
    return true;
}

static char *label_of(const char *path, gv_label_kind kind) {
    g_autofree char *stem = gv_stem_of(path);
    return gv_stem_camera(stem, kind);
}

/* A new string of camera 0's label; NULL unless most names have a label of this kind, and there are two. */
static char *first_label(const GPtrArray *paths, gv_label_kind kind) {
    g_autoptr(GHashTable) labels = new_map();
    g_autofree char *first = nullptr;
    guint labelled = 0;
    for (guint i = 0; i < paths->len; i++) {
        char *label = label_of(paths->pdata[i], kind);
        if (!label)
            continue;
        labelled++;
        if (!first || strcmp(label, first) < 0) {
            g_free(first);
            first = g_strdup(label);
        }
        g_hash_table_insert(labels, label, nullptr);
    }
    return g_hash_table_size(labels) == 2 && 2 * labelled >= paths->len ? g_steal_pointer(&first) : nullptr;
}

static bool pair_by_labels(gv_pairs *pairs, GPtrArray *paths, GError **error) {
    for (gv_label_kind kind = 0; kind < GV_LABEL_KINDS; kind++) {
        g_autofree char *first = first_label(paths, kind);
        if (!first)
            continue;
        g_autoptr(GPtrArray) seconds = new_paths();
        pairs->cameras = 2;
        pairs->firsts = new_paths();
        for (guint i = 0; i < paths->len; i++) {
            g_autofree char *label = label_of(paths->pdata[i], kind);
            g_ptr_array_add(!label                      ? pairs->others
                            : g_str_equal(label, first) ? pairs->firsts
                                                        : seconds,
                            g_strdup(paths->pdata[i]));
        }
        return join(pairs, (GPtrArray *[]){pairs->firsts, seconds}, kind, error) >= 0;
    }
    pairs->firsts = g_ptr_array_ref(paths);
    return true;
}

bool gv_pairs_find(gv_pairs *pairs, char *const *inputs, GError **error) {
    *pairs = (gv_pairs){nullptr, new_map(), new_paths(), new_paths(), 1};
    if (g_strv_length((char **)inputs) == 2 && g_file_test(inputs[0], G_FILE_TEST_IS_DIR) &&
        g_file_test(inputs[1], G_FILE_TEST_IS_DIR))
        return pair_folders(pairs, inputs, error);
    g_autoptr(GPtrArray) paths = new_paths();
    for (; *inputs; inputs++) {
        if (!g_file_test(*inputs, G_FILE_TEST_IS_DIR)) {
            g_ptr_array_add(paths, g_strdup(*inputs));
            continue;
        }
        g_autoptr(GPtrArray) listed = gv_folder_images(*inputs, error);
        if (!listed)
            return false;
        for (guint i = 0; i < listed->len; i++)
            g_ptr_array_add(paths, g_strdup(listed->pdata[i]));
    }
    return pair_by_labels(pairs, paths, error);
}

void gv_pairs_clear(gv_pairs *pairs) {
    g_clear_pointer(&pairs->firsts, g_ptr_array_unref);
    g_clear_pointer(&pairs->seconds, g_hash_table_unref);
    g_clear_pointer(&pairs->lone, g_ptr_array_unref);
    g_clear_pointer(&pairs->others, g_ptr_array_unref);
}
