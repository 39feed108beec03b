/* `gpuvisiond report`: a recording, or a testing machine's export, as one HTML page and its results as JSON.
 */
#include "report/report.h"
#include "base/log.h"
#include "base/whole_file.h"
#include "program/stored.h"
#include "source/image_names.h"
#include "source/replay_settings.h"

#include <string.h>

static const char summary[] =
    "Writes the report of a recorded test, or of a testing machine's export that has a strain, as one\n"
    "self-contained HTML file, and its results as NAME.json beside it. The scale, the cross-section,\n"
    "load.file and the report.* settings can still be given with --set.";

typedef struct {
    char *page, *json;
    gboolean force;
    char **images; /* --images */
} outputs;

static void clear_outputs(outputs *out) {
    g_free(out->page);
    g_free(out->json);
    g_strfreev(out->images);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outputs, clear_outputs)

static bool print_text(FILE *stream, const void *text, GError **) {
    (void)fputs(text, stream);
    return true;
}

/* A test's configuration may well have the test's name, and not even --force replaces that. */
static bool holds_results(const char *path) {
    g_autofree char *text = nullptr;
    gsize length = 0;
    g_autoptr(cJSON) json =
        g_file_get_contents(path, &text, &length, nullptr) ? gv_json_parse(text, length, nullptr) : nullptr;
    return gv_json_at(json, "tensile") != nullptr;
}

static bool name_outputs(outputs *out, const char *stem, GError **error) {
    if (!out->page)
        out->page = g_strconcat(stem, ".html", nullptr);
    if (gv_recording_named(out->page))
        return gv_fail(error, GV_ERROR_INVALID, "--out: %s is a name for a recording, not for a page",
                       out->page);
    if (!out->force && g_file_test(out->page, G_FILE_TEST_EXISTS))
        return gv_fail(error, GV_ERROR_INVALID,
                       "%s exists; choose another --out, or add --force to replace it", out->page);
    const char *ending = strrchr(out->page, '.');
    bool html =
        ending && (g_ascii_strcasecmp(ending, ".html") == 0 || g_ascii_strcasecmp(ending, ".htm") == 0);
    g_autofree char *base = html ? g_strndup(out->page, ending - out->page) : g_strdup(out->page);
    out->json = g_strconcat(base, ".json", nullptr);
    if (g_file_test(out->json, G_FILE_TEST_EXISTS) && !holds_results(out->json)) {
        gv_log(LOG_WARNING, "done", "%s is no report's, so it is kept and the results go beside it",
               out->json);
        g_free(out->json);
        out->json = g_strconcat(base, ".report.json", nullptr);
    }
    return true;
}

static bool write_outputs(const outputs *out, const char *page, const cJSON *results, GError **error) {
    g_autofree char *json = gv_json_print(results);
    g_autofree char *line = g_strconcat(json, "\n", nullptr);
    if (!gv_file_replace(out->page, print_text, page, error) ||
        !gv_file_replace(out->json, print_text, line, error))
        return false;
    gv_log(LOG_INFO, "done", "wrote %s and %s", out->page, out->json);
    return true;
}

static char *recording_page(gv_arguments *arguments, outputs *out, cJSON *results, GError **error) {
    g_auto(gv_stored) stored = {};
    if (!gv_stored_open(&stored, arguments, nullptr, error) || !name_outputs(out, stored.stem, error) ||
        !gv_stored_add_images(&stored, out->images, error))
        return nullptr;
    gv_stored_test parts = gv_stored_test_of(&stored);
    g_autoptr(gv_evaluation) test = gv_evaluation_new(&parts, error);
    return test ? gv_report_page(test, stored.stem, results, error) : nullptr;
}

static char *machine_page(const gv_arguments *arguments, outputs *out, cJSON *results, GError **error) {
    g_autoptr(gv_settings) settings = gv_arguments_settings(arguments, nullptr, error);
    g_autofree char *stem = gv_stem_of(*arguments->operands);
    if (!settings || !name_outputs(out, stem, error))
        return nullptr;
    return gv_report_machine_page(*arguments->operands, stem, settings, results, error);
}

/* A recording may have any name. */
static bool names_export(char *const *operands) {
    if (!operands[0] || operands[1] || gv_recording_named(*operands) ||
        !g_file_test(*operands, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(gv_recording) recording = gv_recording_open(*operands, nullptr);
    return !recording;
}

int gv_report_main(int argc, char **argv, gv_backend_maker *) {
    g_autoptr(GError) error = nullptr;
    g_auto(gv_arguments) arguments = {};
    g_auto(outputs) out = {};
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, (void *)&out.page,
         "The page; by default NAME.html in this folder", "FILE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &out.force, "Replace it if it exists", nullptr},
        {"images", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&out.images, GV_IMAGES_HELP, "PATH"},
        {0},
    };
    if (!gv_arguments_parse(&arguments, argc, argv, "report INPUT [--out FILE]", summary, entries, &error))
        return gv_program_fail(error);
    g_autoptr(cJSON) results = cJSON_CreateObject();
    g_autofree char *page = names_export(arguments.operands)
                                ? machine_page(&arguments, &out, results, &error)
                                : recording_page(&arguments, &out, results, &error);
    return page && write_outputs(&out, page, results, &error) ? GV_EXIT_DONE : gv_program_fail(error);
}
