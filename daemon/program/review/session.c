#include "program/review/review.h"

#include "base/whole_file.h"
#include "pipeline/pipeline.h"
#include "report/results.h"
#include "source/image_names.h"
#include "source/replay_settings.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

gv_review_role gv_review_role_of(const gv_row *row) {
    const char *key = row->key;
    bool of_load_file = g_str_has_prefix(key, "load.") && (row->cost & GV_NEEDS_RESTART) &&
                        !g_str_equal(key, "load.endpoint");
    if (gv_results_may_come_late(key) || of_load_file || g_str_has_prefix(key, "export."))
        return GV_REVIEW_EVALUATES;
    return gv_replay_carries(row) ||
                   g_strv_contains(GV_CHOICES("source.times", "source.fps", "source.reference",
                                              "replay.exact", "backend"),
                                   key)
               ? GV_REVIEW_ANALYSES
               : GV_REVIEW_IGNORES;
}

char **gv_review_assignments(const gv_review *self, const gv_settings *settings, gv_review_role role) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        if (gv_review_role_of(*row) != role || !gv_settings_differ(settings, self->base, (*row)->key))
            continue;
        g_autofree char *value = gv_json_print(gv_settings_json(settings, (*row)->key));
        g_autofree char *assignment = g_strconcat((*row)->key, "=", value, nullptr);
        g_strv_builder_add(all, assignment);
    }
    return g_strv_builder_end(all);
}

/* NULL if one analysis serves both. */
static const char *differing_key(const gv_settings *a, const gv_settings *b) {
    for (const gv_row *const *row = gv_settings_rows(); *row; row++)
        if (gv_review_role_of(*row) == GV_REVIEW_ANALYSES && gv_settings_differ(a, b, (*row)->key))
            return (*row)->key;
    return nullptr;
}

bool gv_review_is_stale(const gv_review *self) {
    return !self->analysed || differing_key(self->settings, self->analysed);
}

bool gv_review_has_images(const gv_review *self) {
    return self->originals->playlist || gv_recording_rows(self->originals->recording, GV_TABLE_FRAMES) > 0;
}

static void free_results(gv_review_results *results) {
    g_clear_pointer(&results->probes, gv_probe_history_free);
    g_clear_pointer(&results->test, gv_evaluation_free);
    gv_stored_clear(&results->stored);
    g_free(results->load_problem);
    g_free(results->load_gaps);
    g_free(results);
}

static gv_review_results *try_results(const gv_review *self, const char *path, const gv_settings *settings,
                                      GError **error) {
    g_auto(gv_arguments)
        arguments = {.assignments = gv_review_assignments(self, settings, GV_REVIEW_EVALUATES),
                     .operands = g_strdupv((char *[]){(char *)path, nullptr})};
    gv_review_results *results = g_new0(gv_review_results, 1);
    if (gv_stored_open(&results->stored, &arguments, nullptr, error)) {
        gv_stored_test parts = gv_stored_test_of(&results->stored);
        parts.originals = self->originals;
        results->test = gv_evaluation_new(&parts, error);
    }
    if (results->test)
        results->probes = gv_probe_history_new(results->test->fields, results->stored.settings);
    if (results->test && results->stored.feed) {
        results->load_gaps = gv_load_feed_missed_frames(results->stored.feed);
        if (!results->load_gaps)
            results->load_gaps = gv_load_feed_missed_peak(results->stored.feed);
    }
    /* This refuses the settings that the stored field cannot take. */
    if (!results->test ||
        (gv_fields_count(results->test->fields) > 0 && !gv_fields_read(results->test->fields, 0, error)))
        g_clear_pointer(&results, free_results);
    return results;
}

/* A machine's file often needs several settings, which come one by one, so its trouble refuses none. */
static gv_review_results *open_results(const gv_review *self, const char *path, const gv_settings *settings,
                                       GError **error) {
    g_autoptr(GError) problem = nullptr;
    gv_review_results *results = try_results(self, path, settings, &problem);
    if (results)
        return results;
    g_autoptr(cJSON) no_file =
        cJSON_Parse("{\"load\": {\"file\": \"\", \"offset\": 0, \"align\": \"offset\"}}");
    g_autoptr(gv_settings) unloaded = gv_settings_patch(settings, no_file, error);
    results = unloaded ? try_results(self, path, unloaded, error) : nullptr;
    if (results && *gv_settings_string(settings, "load.file"))
        results->load_problem = g_strdup(problem->message);
    return results;
}

static void replace_results(gv_review *self, gv_review_results *results) {
    g_clear_pointer(&self->results, free_results);
    self->results = results;
    self->generation++;
}

bool gv_review_adopt(gv_review *self, const char *path, gv_settings *analysed, GError **error) {
    gv_review_results *results = open_results(self, path, self->settings, error);
    if (!results)
        return false;
    replace_results(self, results);
    g_free(self->results_path);
    self->results_path = g_strdup(path);
    g_clear_pointer(&self->analysed, gv_settings_unref);
    self->analysed = gv_settings_ref(analysed);
    return true;
}

static bool check_analysable(const gv_review *self, const gv_settings *next, GError **error) {
    const char *key = differing_key(next, self->base);
    return !key || gv_review_has_images(self) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "%s: that takes a new analysis, and %s holds no images; open the original images instead",
                   key, self->title);
}

bool gv_review_change(gv_review *self, const cJSON *patch, GError **error) {
    g_autoptr(gv_settings) next = gv_settings_patch(self->settings, patch, error);
    if (!next || !gv_pipeline_check(next, error) || !check_analysable(self, next, error))
        return false;
    for (const char *const *key =
             GV_CHOICES("source.reference", "stereo.rig", "stereo.calibration", "lens.file");
         *key; key++)
        if (gv_settings_differ(next, self->settings, *key))
            return gv_fail(error, GV_ERROR_INVALID, "%s: give it to `gvctl view` with --set", *key);
    gv_review_results *results =
        self->results_path ? open_results(self, self->results_path, next, error) : nullptr;
    if (self->results_path && !results)
        return false;
    replace_results(self, results);
    bool anew = differing_key(next, self->settings) != nullptr;
    gv_settings_unref(self->settings);
    self->settings = g_steal_pointer(&next);
    if (anew && !self->making)
        gv_review_cancel(self);
    self->wants_analysis = (anew || self->wants_analysis) && gv_review_is_stale(self);
    return true;
}

/* The folder of an earlier run stands for its results.h5. */
static bool name_inputs(gv_review *self, char *const *operands, GError **error) {
    self->inputs = g_new0(char *, g_strv_length((char **)operands) + 1);
    for (int i = 0; operands[i]; i++) {
        if (access(operands[i], R_OK) != 0)
            return gv_file_fail(operands[i], error);
        g_autofree char *archive = g_build_filename(operands[i], "results.h5", nullptr);
        self->inputs[i] = g_canonicalize_filename(
            !operands[1] && g_file_test(archive, G_FILE_TEST_IS_REGULAR) ? archive : operands[i], nullptr);
    }
    g_autofree char *first = g_canonicalize_filename(*operands, nullptr);
    self->title =
        g_file_test(first, G_FILE_TEST_IS_DIR) ? g_filename_display_basename(first) : gv_stem_of(first);
    return true;
}

static cJSON *own_settings(const char *input, GError **error) {
    if (!gv_recording_named(input))
        return cJSON_Parse("{\"pipeline\": [\"correlation\", \"strain\", \"gauges\"]}");
    g_autoptr(gv_recording) recording = gv_recording_open(input, error);
    g_autoptr(cJSON) first = nullptr;
    return recording ? gv_results_settings(recording, input, &first, error) : nullptr;
}

static bool read_frames(gv_review *self, GError **error) {
    const gv_recording *recording = self->originals->recording;
    if (!recording) {
        self->frames = gv_playlist_frames(self->originals->playlist);
        self->image_is_own = gv_originals_read(self->originals, 0, &self->image, error);
        self->layout = self->image.layout;
        return self->image_is_own;
    }
    self->timeline = gv_timing_table(recording);
    self->frames = gv_recording_rows(recording, self->timeline);
    self->image_frame = -1;
    return self->frames > 0
               ? gv_recording_layout(recording, GV_TABLE_REFERENCE, &self->layout, error)
               : gv_fail(error, GV_ERROR_IO, "%s holds neither frames nor results", *self->inputs);
}

/* The descriptor that holds the folder's lock, or -1. */
static int lock_folder(const char *folder) {
    int held = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (held < 0 || flock(held, LOCK_EX | LOCK_NB) == 0)
        return held;
    close(held);
    return -1;
}

/* What a killed review left behind. One with no log yet is empty, and may be about to be locked. */
static void remove_abandoned(const char *cache) {
    g_autoptr(GDir) listing = g_dir_open(cache, 0, nullptr);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(cache, name, nullptr);
        g_autofree char *log = g_build_filename(folder, "log", nullptr);
        int held = g_str_has_prefix(name, "review-") && access(log, F_OK) == 0 ? lock_folder(folder) : -1;
        if (held >= 0) {
            gv_folder_remove(folder);
            close(held);
        }
    }
}

/* Not under /tmp, which may be memory: a long test's results are gigabytes. */
static bool make_scratch(gv_review *self, GError **error) {
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "gpuvision", nullptr);
    g_autofree char *folder = g_build_filename(cache, "review-XXXXXX", nullptr);
    if (g_mkdir_with_parents(cache, 0700) != 0 || !g_mkdtemp(folder))
        return gv_file_fail(cache, error);
    self->scratch = g_steal_pointer(&folder);
    lock_folder(self->scratch); /* until the process ends */
    remove_abandoned(cache);
    return true;
}

bool gv_review_open(gv_review *self, const gv_arguments *arguments, const char *out, GError **error) {
    self->saved = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(cJSON) own =
        name_inputs(self, arguments->operands, error) ? own_settings(*self->inputs, error) : nullptr;
    if (!own || !(self->base = gv_arguments_settings(&(gv_arguments){}, own, error)) ||
        !(self->settings = gv_arguments_settings(arguments, own, error)) ||
        !gv_pipeline_check(self->settings, error) ||
        !(self->originals = gv_originals_open(self->inputs, self->settings, error)) ||
        !read_frames(self, error) || !check_analysable(self, self->settings, error))
        return false;
    g_autofree char *usual = g_strconcat(self->title, "-review", nullptr);
    self->out = g_canonicalize_filename(out ? out : usual, nullptr);
    const gv_recording *recording = self->originals->recording;
    bool has_results = recording && (gv_recording_rows(recording, GV_TABLE_FIELD) > 0 ||
                                     gv_recording_rows(recording, GV_TABLE_GAUGES) > 0);
    if (has_results && !gv_review_adopt(self, *self->inputs, self->base, error))
        return false;
    self->wants_analysis = gv_review_is_stale(self) && gv_review_has_images(self);
    return make_scratch(self, error);
}

void gv_review_clear(gv_review *self) {
    gv_review_cancel(self);
    g_clear_pointer(&self->results, free_results);
    g_clear_pointer(&self->originals, gv_originals_free);
    gv_folder_remove(self->scratch);
    gv_settings_unref(self->base);
    gv_settings_unref(self->settings);
    gv_settings_unref(self->analysed);
    g_clear_pointer(&self->saved, g_ptr_array_unref);
    g_strfreev(self->inputs);
    g_strfreev(self->warnings);
    char *texts[] = {self->title,          self->scratch, self->out,       self->results_path,
                     self->results_folder, self->failure, self->image.data};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
