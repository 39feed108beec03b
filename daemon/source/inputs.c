#include "source/inputs.h"

#include "base/log.h"
#include "source/folder.h"
#include "source/image_names.h"
#include "source/lineup.h"
#include "source/pairs.h"
#include "source/replay_settings.h"
#include "stereo/rig_settings.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_inputs, gv_inputs_free)

typedef struct {
    gv_inputs *inputs;
    const gv_files_params *params;
    const char *reference; /* the one that is named and not yet found, or "" */
    GPtrArray *singles;    /* the images that were listed one by one */
    const char *recording; /* the last one */
} search;

bool gv_inputs_is_mask(const gv_inputs *inputs, const char *path) {
    struct stat file;
    return inputs->has_mask && stat(path, &file) == 0 && file.st_dev == inputs->mask.st_dev &&
           file.st_ino == inputs->mask.st_ino;
}

static void add_path(search *self, const char *path, bool is_named_reference) {
    g_ptr_array_insert(self->inputs->paths, is_named_reference ? 0 : -1, g_strdup(path));
    if (is_named_reference)
        self->reference = "";
}

static bool add_folder(search *self, const char *folder, GError **error) {
    gv_inputs *inputs = self->inputs;
    g_clear_pointer(&inputs->listed, g_ptr_array_unref);
    inputs->listed = gv_folder_images(folder, error);
    if (!inputs->listed)
        return false;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < inputs->listed->len; i++)
        if (!gv_inputs_is_mask(inputs, inputs->listed->pdata[i]))
            g_ptr_array_add(paths, g_strdup(inputs->listed->pdata[i]));
    gv_lineup lineup = {.reference = self->reference, .follows = inputs->paths->len > 0};
    if (!gv_lineup_folder(&lineup, folder, paths, error))
        return false;
    if (lineup.reference_found && lineup.reference_place > 0)
        inputs->reference_place = (int)inputs->paths->len + lineup.reference_place;
    for (guint i = 0; i < paths->len; i++)
        add_path(self, paths->pdata[i], i == 0 && lineup.reference_found);
    return inputs->listed->len > 0 || self->params->watch ||
           gv_fail(error, GV_ERROR_IO, "%s: the folder holds no TIFF, PNG, BMP, JPEG, PGM or .npy image",
                   folder);
}

static void add_file(search *self, const char *path) {
    if (gv_recording_named(path)) {
        /* A recording has its own reference, and any of its parts stands for them all. */
        self->reference = "";
        if (!self->recording || !gv_recording_joins(self->recording, path))
            add_path(self, self->recording = path, false);
        return;
    }
    bool is_reference = *self->reference && gv_lineup_names(self->reference, path);
    if (is_reference && self->singles->len > 0 &&
        gv_same_series(path, self->singles->pdata[self->singles->len - 1]))
        self->inputs->reference_place = (int)self->inputs->paths->len;
    g_ptr_array_insert(self->singles, is_reference ? 0 : -1, (void *)path);
    add_path(self, path, is_reference);
}

/* A daemon's clients may name only what lies in its folders, so for them it must be one of the frames. */
static bool add_reference_from_elsewhere(search *self, GError **error) {
    if (!self->params->inputs || !g_file_test(self->reference, G_FILE_TEST_IS_REGULAR))
        return gv_fail(error, GV_ERROR_INVALID, "source.reference: there is no image %s in %s",
                       self->reference, self->inputs->folder);
    add_path(self, self->reference, true);
    return true;
}

static bool check_pairs(const gv_inputs *inputs, const gv_pairs *pairs, GError **error) {
    for (guint i = 0; i < pairs->lone->len; i++) {
        const char *path = pairs->lone->pdata[i];
        g_autofree char *stem = gv_stem_of(path);
        if (!gv_stem_is_aid(stem) && !gv_inputs_is_mask(inputs, path))
            return gv_fail(error, GV_ERROR_INVALID, "%s has no partner from the other camera", path);
    }
    if (g_hash_table_size(pairs->seconds) == 0)
        return gv_fail(
            error, GV_ERROR_INVALID,
            "stereo.calibration needs pairs of images: NAME_0 and NAME_1, leftNAME and rightNAME, or "
            "two folders in camera order");
    for (guint i = 0; i < pairs->others->len; i++)
        if (!gv_inputs_is_mask(inputs, pairs->others->pdata[i]))
            gv_log(LOG_WARNING, "folder", "%s is passed over: its name tells no camera",
                   (char *)pairs->others->pdata[i]);
    return true;
}

/* Orders camera 0's images as one camera's would be; camera 1's follow them. */
static bool add_pairs(const search *self, const char *const *given, GError **error) {
    gv_inputs *inputs = self->inputs;
    g_auto(gv_pairs) pairs = {};
    bool watch = self->params->watch;
    inputs->listed = watch ? gv_folder_images(*given, error) : nullptr;
    if ((watch && !inputs->listed) || !gv_pairs_find(&pairs, (char *const *)given, error) ||
        (!watch && !check_pairs(inputs, &pairs, error)))
        return false;
    inputs->partners = g_hash_table_ref(pairs.seconds);
    inputs->lone = g_ptr_array_ref(pairs.cameras == 2 ? pairs.lone : pairs.firsts);
    for (guint i = 0; i < pairs.firsts->len; i++)
        if (g_hash_table_contains(pairs.seconds, pairs.firsts->pdata[i]))
            g_ptr_array_add(inputs->paths, g_strdup(pairs.firsts->pdata[i]));
    gv_lineup lineup = {.reference = self->reference};
    bool chooses = *lineup.reference || (inputs->paths->len > 1 && g_file_test(*given, G_FILE_TEST_IS_DIR));
    if (chooses && !gv_lineup_folder(&lineup, inputs->folder, inputs->paths, error))
        return false;
    if (*lineup.reference && !lineup.reference_found)
        return gv_fail(error, GV_ERROR_INVALID, "source.reference: camera 0 has no image %s",
                       lineup.reference);
    inputs->reference_place = lineup.reference_place;
    return inputs->paths->len > 0 || watch ||
           gv_fail(error, GV_ERROR_INVALID, "%s holds no pair that is a frame of a test", inputs->folder);
}

gv_inputs *gv_inputs_find(const gv_source_params *params, GError **error) {
    const gv_files_params *files = &params->files;
    if (!files->inputs && !(files->path && files->path[0])) {
        gv_error_set(error, GV_ERROR_INVALID, "source.path: name the folder, image or recording to replay");
        return nullptr;
    }
    const char *only[] = {files->path, nullptr};
    const char *const *given = files->inputs ? files->inputs : only;
    g_autoptr(gv_inputs) inputs = g_new0(gv_inputs, 1);
    g_autoptr(GPtrArray) singles = g_ptr_array_new();
    inputs->paths = g_ptr_array_new_with_free_func(g_free);
    inputs->folder = g_file_test(*given, G_FILE_TEST_IS_DIR) ? g_strdup(*given) : g_path_get_dirname(*given);
    inputs->has_mask = stat(gv_settings_string(params->settings, "correlation.mask"), &inputs->mask) == 0;
    search self = {inputs, files, files->reference ? files->reference : "", singles, nullptr};
    if (gv_settings_hold_rig(params->settings) && !gv_recording_named(*given))
        return add_pairs(&self, given, error) ? g_steal_pointer(&inputs) : nullptr;
    for (; *given; given++) {
        if (!files->watch && !g_file_test(*given, G_FILE_TEST_IS_DIR))
            add_file(&self, *given);
        else if (!add_folder(&self, *given, error))
            return nullptr;
    }
    gv_lineup_review(singles);
    return !*self.reference || add_reference_from_elsewhere(&self, error) ? g_steal_pointer(&inputs)
                                                                          : nullptr;
}

GPtrArray *gv_inputs_to_watch(const gv_inputs *inputs) {
    GPtrArray *paths = g_ptr_array_new();
    for (guint i = 0; i < inputs->paths->len; i++) {
        g_ptr_array_add(paths, inputs->paths->pdata[i]);
        if (inputs->partners)
            g_ptr_array_add(paths, g_hash_table_lookup(inputs->partners, inputs->paths->pdata[i]));
    }
    if (inputs->lone)
        g_ptr_array_extend(paths, inputs->lone, nullptr, nullptr);
    return paths;
}

void gv_inputs_free(gv_inputs *inputs) {
    if (!inputs)
        return;
    g_ptr_array_unref(inputs->paths);
    g_clear_pointer(&inputs->listed, g_ptr_array_unref);
    g_clear_pointer(&inputs->partners, g_hash_table_unref);
    g_clear_pointer(&inputs->lone, g_ptr_array_unref);
    g_free(inputs->folder);
    g_free(inputs);
}
