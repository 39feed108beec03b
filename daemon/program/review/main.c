/* Answers the page's requests, which gvctl passes on. A request is a line of JSON on standard input. A reply
 * on standard output is the number of its parts, and each part after its length; the numbers have 8 bytes.
 * An empty reply comes first, once the input is open, and the process ends with its standard input. */
#include "program/review/review.h"

#include "net/wire.h"
#include "source/folder.h"

#include <poll.h>
#include <unistd.h>

enum { TICK_MS = 50, MOST_LISTED = 200 };

static const char summary[] = "Serves `gvctl view PATH`, which is the command to use.";

static void add_text(cJSON *object, const char *key, const char *text) {
    if (text)
        cJSON_AddStringToObject(object, key, text);
}

static void list_warnings(const gv_review *self, cJSON *list) {
    const gv_stored *stored = self->results ? &self->results->stored : nullptr;
    const char *known[] = {self->originals->recording ? gv_recording_caveats(self->originals->recording)
                                                      : nullptr,
                           stored ? gv_dimensions_warning(stored->document) : nullptr,
                           stored ? self->results->load_gaps : nullptr};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (known[i])
            cJSON_AddItemToArray(list, cJSON_CreateString(known[i]));
    for (char **each = self->warnings; each && *each; each++)
        cJSON_AddItemToArray(list, cJSON_CreateString(*each));
}

static bool answer_status(gv_review *self, const cJSON *, cJSON *reply, GError **) {
    cJSON_AddStringToObject(reply, "state", "review");
    cJSON_AddNumberToObject(reply, "generation", (double)self->generation);
    gv_json_put(reply, "image.width", cJSON_CreateNumber(self->layout.width));
    gv_json_put(reply, "image.height", cJSON_CreateNumber(self->layout.height));
    cJSON *review = cJSON_AddObjectToObject(reply, "review");
    const gv_review_results *results = self->results;
    add_text(review, "title", self->title);
    add_text(review, "out", self->out);
    add_text(review, "job", gv_review_job_name(self));
    add_text(review, "failure", self->failure);
    add_text(review, "load_problem", results ? results->load_problem : nullptr);
    add_text(review, "aligned",
             results && results->stored.feed ? gv_load_feed_aligned(results->stored.feed) : nullptr);
    cJSON_AddNumberToObject(review, "frames", (double)self->frames);
    cJSON_AddNumberToObject(review, "progress", self->job ? gv_job_progress(self->job) : NAN);
    cJSON_AddNumberToObject(review, "probed", results && results->probes ? (double)results->probes->done : 0);
    cJSON_AddBoolToObject(review, "stale", gv_review_is_stale(self));
    cJSON_AddBoolToObject(review, "has_results", results != nullptr);
    cJSON_AddBoolToObject(review, "has_images", gv_review_has_images(self));
    cJSON_AddBoolToObject(review, "recorded", self->originals->recording != nullptr);
    list_warnings(self, cJSON_AddArrayToObject(review, "warnings"));
    cJSON *saved = cJSON_AddArrayToObject(review, "saved");
    for (guint i = 0; i < self->saved->len; i++)
        cJSON_AddItemToArray(saved, cJSON_CreateString(self->saved->pdata[i]));
    return true;
}

static bool answer_describe(gv_review *, const cJSON *, cJSON *reply, GError **) {
    cJSON *list = cJSON_AddArrayToObject(reply, "settings");
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        if (gv_review_role_of(*row) == GV_REVIEW_IGNORES)
            continue;
        cJSON *described = gv_row_describe(*row);
        cJSON_DeleteItemFromObjectCaseSensitive(described, "change");
        cJSON_AddItemToArray(list, described);
    }
    return true;
}

static bool answer_get(gv_review *self, const cJSON *, cJSON *reply, GError **) {
    return cJSON_AddItemToObject(reply, "settings", gv_settings_to_json(self->settings));
}

static bool answer_set(gv_review *self, const cJSON *request, cJSON *, GError **error) {
    return gv_review_change(self, gv_json_at(request, "settings"), error);
}

static bool answer_make(gv_review *self, const cJSON *request, cJSON *, GError **error) {
    return gv_review_make(self, request, error);
}

static bool answer_cancel(gv_review *self, const cJSON *, cJSON *, GError **) {
    gv_review_cancel(self);
    return true;
}

static bool answer_curves(gv_review *self, const cJSON *, cJSON *reply, GError **error) {
    return gv_review_curves(self, reply, error);
}

static bool answer_probes(gv_review *self, const cJSON *request, cJSON *reply, GError **error) {
    return gv_review_probes(self, gv_json_string(request, "quantity", ""), reply, error);
}

static int compare_paths(const void *a, const void *b) {
    return gv_natural_compare(*(char *const *)a, *(char *const *)b);
}

static void list_tables(const char *folder, cJSON *list) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_regex_match_simple("^[^.].*\\.(csv|tsv|txt|dat|tra|lvm|asc)$", name,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0))
            g_ptr_array_add(paths, g_build_filename(folder, name, nullptr));
    g_ptr_array_sort(paths, compare_paths);
    for (guint i = 0; i < MIN(paths->len, MOST_LISTED); i++)
        cJSON_AddItemToArray(list, cJSON_CreateString(paths->pdata[i]));
}

/* What may be the machine's export: the tables in the input's folder, and in the one above. */
static bool answer_tables(gv_review *self, const cJSON *, cJSON *reply, GError **) {
    const char *input = *self->inputs;
    g_autofree char *folder =
        g_file_test(input, G_FILE_TEST_IS_DIR) ? g_strdup(input) : g_path_get_dirname(input);
    g_autofree char *above = g_path_get_dirname(folder);
    cJSON *list = cJSON_AddArrayToObject(reply, "files");
    list_tables(folder, list);
    if (!g_str_equal(above, folder))
        list_tables(above, list);
    return true;
}

static bool answer_members(gv_review *self, const cJSON *request, cJSON *reply, GError **error) {
    static const struct {
        const char *name;
        bool (*answer)(gv_review *self, const cJSON *request, cJSON *reply, GError **error);
    } commands[] = {{"status", answer_status}, {"describe", answer_describe}, {"get", answer_get},
                    {"set", answer_set},       {"make", answer_make},         {"cancel", answer_cancel},
                    {"curves", answer_curves}, {"probes", answer_probes},     {"tables", answer_tables}};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(commands[i].name, gv_json_string(request, "cmd", "")))
            return commands[i].answer(self, request, reply, error);
    return gv_fail(error, GV_ERROR_INVALID, "a review has no such command");
}

static void send_parts(const GPtrArray *parts) {
    (void)fwrite(&(uint64_t){parts->len}, sizeof(uint64_t), 1, stdout);
    for (guint i = 0; i < parts->len; i++) {
        size_t size = 0;
        const void *bytes = g_bytes_get_data(parts->pdata[i], &size);
        (void)fwrite(&(uint64_t){size}, sizeof(uint64_t), 1, stdout);
        if (size > 0)
            (void)fwrite(bytes, 1, size, stdout);
    }
    (void)fflush(stdout);
}

/* A frame has several parts, and any other reply one, of JSON. */
static void answer(gv_review *self, const char *line, size_t length) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(cJSON) request = gv_json_parse(line, length, &error);
    g_autoptr(cJSON) reply = cJSON_CreateObject();
    cJSON_AddTrueToObject(reply, "ok");
    bool is_frame = g_str_equal(gv_json_string(request, "cmd", ""), "frame");
    bool done = request && (is_frame ? gv_review_frame(self, request, parts, &error)
                                     : answer_members(self, request, reply, &error));
    if (!done || !is_frame) {
        g_autoptr(cJSON) refusal = done ? nullptr : gv_wire_refusal(error);
        char *text = gv_json_print(done ? reply : refusal);
        g_ptr_array_set_size(parts, 0);
        g_ptr_array_add(parts, g_bytes_new_take(text, strlen(text)));
    }
    send_parts(parts);
}

static void serve(gv_review *self) {
    g_autoptr(GString) unread = g_string_new(nullptr);
    send_parts(&(GPtrArray){});
    while (!gv_program_next_signal(0)) {
        char bytes[1 << 16];
        bool busy = gv_review_work(self);
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, busy ? 0 : TICK_MS) <= 0)
            continue;
        ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
        if (count <= 0)
            return;
        g_string_append_len(unread, bytes, count);
        for (const char *end; (end = memchr(unread->str, '\n', unread->len));) {
            answer(self, unread->str, (size_t)(end - unread->str));
            g_string_erase(unread, 0, end + 1 - unread->str);
        }
    }
}

int gv_review_main(int argc, char **argv, gv_backend_maker *) {
    g_autoptr(GError) error = nullptr;
    g_auto(gv_arguments) arguments = {};
    g_autofree char *out = nullptr;
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, (void *)&out, "The folder for what is saved", "DIR"}, {0}};
    if (!gv_arguments_parse(&arguments, argc, argv, "review INPUT...", summary, entries, &error))
        return gv_program_fail(error);
    if (!*arguments.operands)
        return gv_program_fail(&(GError){GV_ERROR, GV_ERROR_INVALID, "usage: gvctl view PATH..."});
    gv_program_hold_signals();
    g_auto(gv_review) review = {};
    if (!gv_review_open(&review, &arguments, out, &error))
        return gv_program_fail(error);
    serve(&review);
    return GV_EXIT_DONE;
}
