/* Each analysis, export, report and movie is a run of the command that a user would type, so the page can
 * give nothing that the command line cannot. */
#include "program/review/review.h"

#include "base/clock.h"
#include "base/whole_file.h"

#include <unistd.h>

constexpr int64_t MOMENT_NS = 20000000;

/* Each is kept as TITLE, its number if it is not the first, and its ending. */
static const struct gv_product {
    const char *name, *command, *option;
    const char *out;     /* within the job's folder */
    const char *made[2]; /* what it leaves there, and: */
    const char *endings[2];
} products[] = {
    {"export", "export", nullptr, "out", {"out"}, {"-export"}},
    {"movie", "export", "--set=export.formats=mp4", "out", {"out/movie.mp4"}, {".mp4"}},
    {"report", "report", nullptr, "out.html", {"out.html", "out.json"}, {".html", ".json"}},
    {"figure", .endings = {".png"}},
};

const char *gv_review_job_name(const gv_review *self) {
    return self->making ? self->making->name : self->job || self->wants_analysis ? "analysis" : nullptr;
}

/* The first number under which none of its files exists. */
static char *free_path(const gv_review *self, const struct gv_product *product) {
    for (int number = 1;; number++) {
        g_autofree char *stem =
            g_strdup_printf(number > 1 ? "%s/%s-%d" : "%s/%s", self->out, self->title, number);
        bool taken = false;
        for (int i = 0; i < 2 && product->endings[i]; i++) {
            g_autofree char *path = g_strconcat(stem, product->endings[i], nullptr);
            taken |= access(path, F_OK) == 0;
        }
        if (!taken)
            return g_steal_pointer(&stem);
    }
}

static void add_option(GStrvBuilder *words, const char *option, const char *value) {
    g_autofree char *word = g_strconcat(option, value, nullptr);
    g_strv_builder_add(words, word);
}

static void add_settings(GStrvBuilder *words, const gv_review *self, const gv_settings *settings,
                         gv_review_role role) {
    g_auto(GStrv) assignments = gv_review_assignments(self, settings, role);
    for (char **each = assignments; *each; each++)
        add_option(words, "--set=", *each);
}

static void clear_job(gv_review *self) {
    g_clear_pointer(&self->job, gv_job_free);
    gv_folder_remove(self->job_folder);
    g_clear_pointer(&self->job_folder, g_free);
    g_clear_pointer(&self->job_settings, gv_settings_unref);
    self->making = nullptr;
}

void gv_review_cancel(gv_review *self) {
    self->wants_analysis &= self->making != nullptr;
    clear_job(self);
}

/* It writes into a hidden folder of `parent`, so that a file that has its name is whole. */
static bool start_job(gv_review *self, GStrvBuilder *words, const char *parent, const char *out,
                      GError **error) {
    g_autofree char *folder = g_build_filename(parent, ".gpuvision-XXXXXX", nullptr);
    if (g_mkdir_with_parents(parent, 0777) != 0 || !g_mkdtemp(folder))
        return gv_file_fail(parent, error);
    g_autofree char *path = g_build_filename(folder, out, nullptr);
    g_autofree char *log = g_build_filename(self->scratch, "log", nullptr);
    add_option(words, "--out=", path);
    g_auto(GStrv) arguments = g_strv_builder_end(words);
    g_clear_pointer(&self->failure, g_free);
    self->job_folder = g_steal_pointer(&folder);
    self->job_settings = gv_settings_ref(self->settings);
    self->job = gv_job_start(arguments, log, error);
    if (!self->job)
        clear_job(self);
    return self->job != nullptr;
}

static bool start_analysis(gv_review *self, GError **error) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "analyze");
    g_strv_builder_addv(words, (const char **)self->inputs);
    add_settings(words, self, self->settings, GV_REVIEW_ANALYSES);
    g_strv_builder_add(words, "--set=export.formats=hdf5");
    return start_job(self, words, self->scratch, "out", error);
}

static bool start_product(gv_review *self, const struct gv_product *product, const gv_settings *settings,
                          GError **error) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, product->command, self->results_path, nullptr);
    for (char **input = self->inputs; self->results_folder && *input; input++)
        add_option(words, "--images=", *input);
    add_settings(words, self, settings, GV_REVIEW_EVALUATES);
    if (*gv_settings_string(settings, "source.reference"))
        add_option(words, "--set=source.reference=", gv_settings_string(settings, "source.reference"));
    if (product->option)
        g_strv_builder_add_many(words, product->option, "--set=export.positions=\"\"", nullptr);
    if (!start_job(self, words, self->out, product->out, error))
        return false;
    self->making = product;
    return true;
}

static bool print_bytes(FILE *file, const void *subject, GError **) {
    (void)fwrite(g_bytes_get_data((GBytes *)subject, nullptr), 1, g_bytes_get_size((GBytes *)subject), file);
    return true;
}

static bool draw_figure(gv_review *self, const struct gv_product *product, const gv_settings *settings,
                        int64_t frame, GError **error) {
    int64_t row = -1;
    g_auto(gv_field_picture) picture = {};
    if (!gv_review_row(self, frame, GV_TABLE_FIELD, &row, error))
        return false;
    if (row < 0 || gv_fields_count(self->results->test->fields) == 0)
        return gv_fail(error, GV_ERROR_STATE, "this frame has no field to draw");
    if (!gv_field_picture_read(&picture, self->results->test, row, error))
        return false;
    g_autoptr(cJSON) style = cJSON_CreateObject();
    for (const char *const *key = GV_CHOICES("export.quantity", "export.range", "export.colours"); *key;
         key++)
        gv_json_put(style, *key, cJSON_Duplicate(gv_settings_json(settings, *key), true));
    g_autoptr(gv_settings) styled = gv_settings_patch(picture.overlay.settings, style, error);
    picture.overlay.settings = styled;
    g_autoptr(GBytes) png = styled && gv_overlay_style(&picture.overlay, error)
                                ? gv_overlay_draw(&picture.overlay, error)
                                : nullptr;
    g_autofree char *stem = free_path(self, product);
    g_autofree char *path = g_strconcat(stem, product->endings[0], nullptr);
    if (!png || (g_mkdir_with_parents(self->out, 0777) != 0 && !gv_file_fail(self->out, error)) ||
        !gv_file_replace(path, print_bytes, png, error))
        return false;
    g_ptr_array_add(self->saved, g_steal_pointer(&path));
    return true;
}

/* The request's `settings` hold for this product alone. */
bool gv_review_make(gv_review *self, const cJSON *request, GError **error) {
    const char *name = gv_json_string(request, "what", "");
    if (self->job)
        return gv_fail(error, GV_ERROR_STATE, "wait for the %s, or cancel it", gv_review_job_name(self));
    if (g_str_equal(name, "analysis")) {
        self->wants_analysis = gv_review_has_images(self);
        return true;
    }
    if (gv_review_is_stale(self))
        return gv_fail(error, GV_ERROR_STATE, "there are no results of these settings yet");
    if (self->results->load_problem)
        return gv_fail(error, GV_ERROR_INVALID, "%s", self->results->load_problem);
    const cJSON *own = gv_json_at(request, "settings");
    g_autoptr(gv_settings) settings =
        own ? gv_settings_patch(self->settings, own, error) : gv_settings_ref(self->settings);
    for (const struct gv_product *each = products; settings && each < products + G_N_ELEMENTS(products);
         each++)
        if (g_str_equal(each->name, name))
            return each->command
                       ? start_product(self, each, settings, error)
                       : draw_figure(self, each, settings,
                                     (int64_t)CLAMP(gv_json_number(request, "frame", 0), 0, self->frames - 1),
                                     error);
    return settings && gv_fail(error, GV_ERROR_INVALID, "there is no such thing to make");
}

static bool keep_product(gv_review *self, GError **error) {
    const struct gv_product *product = self->making;
    g_autofree char *stem = free_path(self, product);
    for (int i = 0; i < 2 && product->made[i]; i++) {
        g_autofree char *from = g_build_filename(self->job_folder, product->made[i], nullptr);
        g_autofree char *to = g_strconcat(stem, product->endings[i], nullptr);
        if (rename(from, to) != 0)
            return gv_file_fail(to, error);
        g_ptr_array_add(self->saved, g_steal_pointer(&to));
    }
    return true;
}

/* The report takes its title from the file's name. */
static bool keep_results(gv_review *self, GError **error) {
    g_autofree char *made = g_build_filename(self->job_folder, "out", "results.h5", nullptr);
    g_autofree char *path = g_strdup_printf("%s/%s.h5", self->job_folder, self->title);
    if (rename(made, path) != 0)
        return gv_file_fail(made, error);
    if (!gv_review_adopt(self, path, self->job_settings, error))
        return false;
    gv_folder_remove(self->results_folder);
    g_free(self->results_folder);
    self->results_folder = g_steal_pointer(&self->job_folder);
    return true;
}

/* An analysis that failed on some images still gives the others' results. */
static bool finish_job(gv_review *self, GError **error) {
    self->failure = gv_job_failure(self->job);
    if (!self->making) {
        g_strfreev(self->warnings);
        self->warnings = gv_job_warnings(self->job);
    }
    bool kept = self->making ? self->failure || keep_product(self, error) : keep_results(self, error);
    clear_job(self);
    return kept;
}

static bool follow_probes(gv_review *self, GError **error) {
    gv_probe_history *history = self->results ? self->results->probes : nullptr;
    for (int64_t end = gv_clock_steady() + MOMENT_NS; history && history->done < history->rows;) {
        if (!gv_probe_history_advance(history, error))
            g_clear_pointer(&self->results->probes, gv_probe_history_free);
        if (!self->results->probes || gv_clock_steady() > end)
            return true;
    }
    return false;
}

bool gv_review_work(gv_review *self) {
    g_autoptr(GError) error = nullptr;
    bool fine = !self->job || !gv_job_poll(self->job) || finish_job(self, &error);
    if (fine && !self->job && self->wants_analysis) {
        self->wants_analysis = false;
        fine = start_analysis(self, &error);
    }
    bool more = fine && follow_probes(self, &error);
    if (error && !self->failure)
        self->failure = g_strdup(error->message);
    return more;
}
