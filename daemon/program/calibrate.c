/* `gpuvisiond calibrate`: from images of a target, or from another program's calibration, to rig.json. */
#include "base/log.h"
#include "base/whole_file.h"
#include "base/workers.h"
#include "formats/image_file.h"
#include "program/program.h"
#include "source/pairs.h"
#include "stereo/calibrate/printable.h"
#include "stereo/calibrate/report.h"
#include "stereo/rig_file.h"

enum { MOST_THREADS = 8 };

static const char usage[] =
    "calibrate INPUT... --target dots|chessboard --pitch MM [--grid 9x6] --out rig.json";
static const char summary[] =
    "Calibrates one camera or two from images of a target. With no --target, INPUT is a\n"
    "calibration file of OpenCV, VIC-3D, DICe, MatchID or pyvale, which is converted.\n"
    "With no INPUT, draws the target for printing, as --out NAME.svg.";

typedef struct {
    char *target, *pitch, *grid, *out;
    bool dots;
    int columns, rows, cameras;
} choices;

static void clear_choices(choices *chosen) {
    g_free(chosen->target);
    g_free(chosen->pitch);
    g_free(chosen->grid);
    g_free(chosen->out);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(choices, clear_choices)

typedef struct {
    gv_shot *shot;
    const char **paths; /* one for each camera */
    gv_image_layout layouts[2];
} search;

static bool read_count(const char *text, int least, int *count) {
    guint64 number = 0;
    bool valid = g_ascii_string_to_unsigned(text, 10, least, GV_MOST_CORNERS, &number, nullptr);
    *count = (int)number;
    return valid;
}

static bool read_target(choices *chosen, double *pitch, GError **error) {
    chosen->dots = g_str_equal(chosen->target, "dots");
    if (!chosen->dots && !g_str_equal(chosen->target, "chessboard"))
        return gv_fail(error, GV_ERROR_INVALID, "--target: must be dots or chessboard, not %s",
                       chosen->target);
    char *end = nullptr;
    *pitch = g_ascii_strtod(chosen->pitch ? chosen->pitch : "", &end);
    if (*end || !(*pitch > 0) || isinf(*pitch))
        return gv_fail(error, GV_ERROR_INVALID,
                       "--pitch: give the distance between neighbouring marks, in mm");
    return true;
}

static bool read_grid(choices *chosen, int least, GError **error) {
    g_auto(GStrv) sides = g_strsplit_set(chosen->grid ? chosen->grid : "", "xX", 0);
    return (g_strv_length(sides) == 2 && read_count(sides[0], least, &chosen->columns) &&
            read_count(sides[1], least, &chosen->rows)) ||
           gv_fail(error, GV_ERROR_INVALID, "--grid: count the %s, %d to %d each way, as in 9x6",
                   chosen->dots ? "dots" : "chessboard's inner corners", least, GV_MOST_CORNERS);
}

static void find_target(void *job, void *context) {
    search *self = job;
    const choices *chosen = context;
    gv_shot *shot = self->shot;
    for (int camera = 0; camera < chosen->cameras && !shot->dropped; camera++) {
        gv_image image;
        if (!gv_image_file_read(self->paths[camera], 0, &image, nullptr)) {
            shot->dropped = camera ? "camera 1's image cannot be read" : "it cannot be read";
            return;
        }
        self->layouts[camera] = image.layout;
        g_auto(gv_picture) picture = gv_picture_of(&image);
        g_free(image.data);
        shot->marks[camera] =
            chosen->dots ? gv_find_dots(&picture)
                         : gv_find_chessboard(&picture, chosen->columns, chosen->rows, shot->marks[0]);
        if (!shot->marks[camera])
            shot->dropped =
                camera ? "the target was not found in camera 1's image" : "the target was not found in it";
    }
}

static bool find_targets(gv_calibration *calibration, const char **paths, choices *chosen, GError **error) {
    g_autofree search *searches = g_new0(search, calibration->shot_count);
    gv_workers *workers =
        gv_workers_new("target", MIN((int)g_get_num_processors(), MOST_THREADS), find_target, chosen, error);
    if (!workers)
        return false;
    for (int k = 0; k < calibration->shot_count; k++) {
        searches[k] = (search){&calibration->shots[k], .paths = paths + 2 * k};
        gv_workers_add(workers, &searches[k]);
    }
    gv_workers_free(workers);
    for (const search *each = searches; each < searches + calibration->shot_count; each++) {
        for (int camera = 0; camera < chosen->cameras && !each->shot->dropped; camera++) {
            gv_rig_camera *own = &calibration->rig.cameras[camera];
            const gv_image_layout *layout = &each->layouts[camera];
            if (own->width > 0 && (own->width != layout->width || own->height != layout->height))
                return gv_fail(error, GV_ERROR_INVALID,
                               "%s is %dx%d, but that camera's earlier images are %dx%d", each->paths[camera],
                               layout->width, layout->height, own->width, own->height);
            own->width = layout->width;
            own->height = layout->height;
        }
    }
    return true;
}

static bool check_inputs(const gv_pairs *pairs, char *const *inputs, GError **error) {
    for (; *inputs; inputs++)
        if (!g_file_test(*inputs, G_FILE_TEST_EXISTS))
            return gv_fail(error, GV_ERROR_INVALID, "%s: there is no such file or folder", *inputs);
    for (guint k = 0; k < pairs->others->len; k++)
        gv_log(LOG_WARNING, "calibrate", "%s is passed over: its name tells no camera",
               (char *)pairs->others->pdata[k]);
    for (guint k = 0; k < pairs->lone->len; k++)
        gv_log(LOG_WARNING, "calibrate", "%s is dropped: it has no partner", (char *)pairs->lone->pdata[k]);
    return pairs->firsts->len <= GV_MOST_POSES ||
           gv_fail(error, GV_ERROR_LIMIT, "%u poses are more than the limit of %d", pairs->firsts->len,
                   GV_MOST_POSES);
}

static cJSON *calibrate(char *const *inputs, choices *chosen, GError **error) {
    gv_calibration calibration = {};
    g_auto(gv_pairs) pairs = {};
    if (!read_target(chosen, &calibration.pitch, error) ||
        (!chosen->dots && !read_grid(chosen, GV_LEAST_CORNERS, error)) ||
        !gv_pairs_find(&pairs, inputs, error) || !check_inputs(&pairs, inputs, error))
        return nullptr;
    g_autofree gv_shot *shots = calibration.shots = g_new0(gv_shot, pairs.firsts->len + 1);
    g_autofree const char **paths = g_new0(const char *, 2 * pairs.firsts->len + 2);
    calibration.rig.count = chosen->cameras = pairs.cameras;
    calibration.refines = chosen->dots;
    for (guint k = 0; k < pairs.firsts->len; k++) {
        const char **own = paths + 2 * calibration.shot_count;
        own[0] = pairs.firsts->pdata[k];
        own[1] = g_hash_table_lookup(pairs.seconds, own[0]);
        calibration.shot_count += pairs.cameras == 1 || own[1];
    }
    bool fitted = find_targets(&calibration, paths, chosen, error) && gv_calibrate(&calibration, error);
    g_autoptr(GString) figures = g_string_new(nullptr);
    cJSON *report = fitted ? gv_calibration_report(&calibration, paths, chosen->target, figures) : nullptr;
    (void)fputs(figures->str, stdout);
    for (int k = 0; k < calibration.shot_count; k++) {
        if (shots[k].dropped)
            gv_log(LOG_WARNING, "calibrate", "%s is dropped: %s", paths[2 * k], shots[k].dropped);
        g_clear_pointer(&shots[k].marks[0], g_array_unref);
        g_clear_pointer(&shots[k].marks[1], g_array_unref);
    }
    return report;
}

static cJSON *convert(const char *path, GError **error) {
    gv_rig rig = {};
    return gv_rig_read(path, &rig, error) ? gv_rig_to_json(&rig) : nullptr;
}

static bool print_json(FILE *stream, const void *json, GError **) {
    char *text = cJSON_Print(json);
    (void)fprintf(stream, "%s\n", text);
    cJSON_free(text);
    return true;
}

static bool print_text(FILE *stream, const void *text, GError **) {
    (void)fputs(text, stream);
    return true;
}

static bool draw(choices *chosen, GError **error) {
    double pitch = 0;
    if (!read_target(chosen, &pitch, error) ||
        !read_grid(chosen, chosen->dots ? GV_LEAST_PRINTED_DOTS : GV_LEAST_CORNERS, error))
        return false;
    g_autofree char *drawing = gv_target_drawing(chosen->dots, chosen->columns, chosen->rows, pitch);
    return gv_file_replace(chosen->out, print_text, drawing, error);
}

int gv_calibrate_main(int argc, char **argv, gv_backend_maker *) {
    g_autoptr(GError) error = nullptr;
    g_auto(gv_arguments) arguments = {};
    g_auto(choices) chosen = {};
    const GOptionEntry entries[] = {
        {"target", 0, 0, G_OPTION_ARG_FILENAME, &chosen.target,
         "dots, of which three are rings, or chessboard", "KIND"},
        {"pitch", 0, 0, G_OPTION_ARG_FILENAME, &chosen.pitch,
         "The distance between neighbouring dots or corners", "MM"},
        {"grid", 0, 0, G_OPTION_ARG_FILENAME, &chosen.grid, "A chessboard's inner corners", "9x6"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &chosen.out, "The file to write", "rig.json"},
        {0},
    };
    if (!gv_arguments_parse(&arguments, argc, argv, usage, summary, entries, &error))
        return gv_program_fail(error);
    char **inputs = arguments.operands;
    if (!*inputs && chosen.target && chosen.out && g_str_has_suffix(chosen.out, ".svg"))
        return draw(&chosen, &error) ? GV_EXIT_DONE : gv_program_fail(error);
    if (!*inputs || !chosen.out || !*chosen.out || arguments.config || arguments.assignments ||
        (!chosen.target && (inputs[1] || chosen.pitch || gv_image_file_named(*inputs) ||
                            g_file_test(*inputs, G_FILE_TEST_IS_DIR)))) {
        gv_error_set(&error, GV_ERROR_INVALID, "usage: gpuvisiond %s (see --help)", usage);
        return gv_program_fail(error);
    }
    g_autoptr(cJSON) rig = chosen.target ? calibrate(inputs, &chosen, &error) : convert(*inputs, &error);
    return rig && gv_file_replace(chosen.out, print_json, rig, &error) ? GV_EXIT_DONE
                                                                       : gv_program_fail(error);
}
