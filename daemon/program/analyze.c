/* `gpuvisiond analyze`: the engine over files, with tables for sinks. */
#include "base/clock.h"
#include "base/log.h"
#include "base/whole_file.h"
#include "program/output.h"
#include "program/program.h"
#include "program/stored.h"
#include "sink/export/export.h"
#include "sink/export/tables.h"
#include "source/replay_settings.h"
#include "stereo/rig_settings.h"

#include <stdio.h>
#include <unistd.h>

enum { TICK_NS = 100000000, BAR_WIDTH = 30, MOST_DECODERS = 12 };

static const char summary[] =
    "Correlates images, folders of images, a video or a recording. The first image is the "
    "reference, unless one is named as that,\nand each other one "
    "gives DIR/<its name>.csv.";

typedef struct {
    char *out, *frames;
    gboolean force;
    gv_load_feed *feed; /* or NULL */
} choices;

static void clear_choices(choices *chosen) {
    g_free(chosen->out);
    g_free(chosen->frames);
    g_clear_pointer(&chosen->feed, gv_load_feed_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(choices, clear_choices)

/* --frames holds against a configuration, which has every setting if it was saved; and against all but a
 * --set of the reference's policy. */
static gv_settings *gather_settings(const gv_arguments *arguments, const choices *chosen, const cJSON *under,
                                    GError **error) {
    g_autofree char *slice = g_strconcat("source.frames=", chosen->frames, nullptr);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    if (chosen->frames)
        g_strv_builder_add(all, "correlation.reference=first");
    if (arguments->assignments)
        g_strv_builder_addv(all, (const char **)arguments->assignments);
    if (chosen->frames)
        g_strv_builder_add(all, slice);
    g_auto(GStrv) assignments = g_strv_builder_end(all);
    return gv_arguments_settings(&(gv_arguments){.config = arguments->config, .assignments = assignments},
                                 under, error);
}

/* The pipeline that the user's own would replace. */
static void add_gauges_stage(cJSON *under) {
    cJSON *stages = cJSON_GetObjectItemCaseSensitive(under, "pipeline");
    for (const cJSON *stage = stages->child; stage; stage = stage->next)
        if (g_strcmp0(stage->valuestring, "gauges") == 0)
            return;
    cJSON_AddItemToArray(stages, cJSON_CreateString("gauges"));
}

static gv_settings *read_settings(const gv_arguments *arguments, const choices *chosen, GError **error) {
    const char *first = arguments->operands[0];
    bool recorded = gv_recording_named(first);
    g_autoptr(cJSON) under = recorded ? gv_replay_settings(first, error)
                                      : cJSON_Parse("{\"pipeline\":[\"correlation\",\"strain\"]}");
    if (!under)
        return nullptr;
    /* Images are decoded ahead, each into a slot of its own. */
    cJSON_AddNumberToObject(under, "memory.buffers", MIN(g_get_num_processors(), MOST_DECODERS) + 2);
    g_autoptr(gv_settings) settings = gather_settings(arguments, chosen, under, error);
    if (!settings || !gv_settings_json(settings, "gauges")->child)
        return g_steal_pointer(&settings);
    add_gauges_stage(under);
    return gather_settings(arguments, chosen, under, error);
}

static void show_progress(gv_engine *engine, int64_t began) {
    g_autoptr(cJSON) status = cJSON_CreateObject();
    gv_engine_status(engine, status);
    double done = gv_json_number(status, "frames.processed", 0) + gv_json_number(status, "frames.dropped", 0);
    double total = MAX(gv_json_number(status, "frames.in_run", 0), MAX(done, 1));
    gv_program_progress(done, total);
    if (!isatty(STDERR_FILENO))
        return;
    double seconds = (double)(gv_clock_steady() - began) / 1e9;
    g_autofree char *bar = g_strnfill((size_t)(BAR_WIDTH * done / total), '#');
    (void)fprintf(stderr, "\r\033[K[%-*s] %.0f/%.0f images", BAR_WIDTH, bar, done, total);
    if (done > 1)
        (void)fprintf(stderr, ", %.0f s left", seconds * (total - done) / done);
}

/* False if it was interrupted. */
static bool wait_for_end(gv_engine *engine, const gv_load_feed *feed, int64_t began) {
    do {
        if (gv_program_next_signal(0) || (feed && gv_load_feed_hopeless(feed)))
            return false;
        show_progress(engine, began);
    } while (!gv_engine_wait_idle(engine, TICK_NS));
    return true;
}

static int run(gv_engine *engine, const choices *chosen) {
    int64_t began = gv_clock_steady();
    bool finished = wait_for_end(engine, chosen->feed, began);
    bool fault = gv_engine_state(engine) == GV_STATE_FAULT;
    gv_engine_stop(engine);
    g_autoptr(cJSON) status = cJSON_CreateObject();
    gv_engine_status(engine, status);
    double lost = gv_json_number(status, "frames.dropped", 0);
    gv_log(LOG_INFO, "done", "%s %.0f images in %.2f s on the %s back end, into %s",
           finished ? "analysed" : "interrupted after", gv_json_number(status, "frames.processed", 0),
           (double)(gv_clock_steady() - began) / 1e9, gv_json_string(status, "backend", ""), chosen->out);
    if (gv_json_number(status, "field.solved", 0) > 0)
        gv_log(gv_json_number(status, "field.ok", 0) > 0 ? LOG_INFO : LOG_WARNING, "done",
               "the last field has %.0f of %.0f points measured", gv_json_number(status, "field.ok", 0),
               gv_json_number(status, "field.points", 0));
    if (gv_json_string(status, "field.advice", nullptr))
        gv_log(LOG_WARNING, "done", "%s", gv_json_string(status, "field.advice", ""));
    if (lost > 0)
        gv_log(LOG_ERR, "done", "%.0f of the images could not be analysed", lost);
    return finished && !fault && lost == 0 && !gv_json_at(status, "message") ? GV_EXIT_DONE : GV_EXIT_FAILED;
}

static bool check_work(void *data, const gv_overview *overview, const gv_image *, const gv_frame_info *,
                       GError **error) {
    if (overview->frames >= 0 && overview->frames < 2)
        return gv_fail(error, GV_ERROR_INVALID,
                       "there is only one image, the reference, and nothing to compare it with");
    const gv_field *field = gv_overview_field(overview);
    bool gauges = gv_overview_gauges(overview) > 0,
         matches = gv_settings_choices(overview->settings, "pipeline") & GV_LISTS_MATCHES;
    if (!field && !gauges && !matches)
        return gv_fail(error, GV_ERROR_INVALID,
                       "pipeline: analyze needs correlation, match, or gauges with a gauge");
    if (!gauges && gv_settings_json(overview->settings, "gauges")->child)
        gv_log(LOG_WARNING, "settings",
               "gauges are listed, but will not be measured unless pipeline lists gauges");
    gv_output_plan *plan = data;
    plan->fields = field;
    plan->readings = gauges || gv_settings_json(overview->settings, "load.channels")->child;
    plan->matches = matches;
    return !field || gv_pictures_check(overview->settings, overview->results[GV_STAGE_FIELD], error);
}

static void halt(void *engine, const char *reason) {
    gv_engine_halt(engine, reason);
}

static bool begin(gv_engine *engine, const gv_settings *settings, char *const *inputs, const choices *chosen,
                  GError **error) {
    unsigned formats = gv_settings_choices(settings, "export.formats");
    if ((formats & GV_EXPORT_MP4) && !(formats & GV_EXPORT_HDF5))
        return gv_fail(error, GV_ERROR_INVALID,
                       "export.formats: a movie is made from results.h5, so add hdf5");
    gv_output_plan plan = {.folder = chosen->out, .inputs = inputs, .settings = settings};
    if (gv_export_wants_csv(settings)) {
        gv_sink tables = gv_tables_new(chosen->out);
        gv_tables_on_failure(tables, halt, engine);
        gv_engine_add_sink(engine, tables.ops, tables.self);
    }
    return gv_lab_attach(engine, chosen->out, chosen->feed, error) && gv_engine_open(engine, error) &&
           gv_engine_while_paused(engine, check_work, &plan, error) &&
           (!gv_settings_hold_rig(settings) || gv_engine_try_first_frame(engine, error)) &&
           gv_output_prepare(&plan, error) && gv_engine_start(engine, 0, error);
}

static gv_settings *settings_with_load(gv_arguments *arguments, choices *chosen, GError **error) {
    g_autoptr(gv_settings) settings = read_settings(arguments, chosen, error);
    if (!settings || !gv_arguments_add_load(arguments, settings, &chosen->feed, error))
        return nullptr;
    return chosen->feed ? read_settings(arguments, chosen, error) : g_steal_pointer(&settings);
}

static bool follow_gauges(gv_backend *backend, const gv_settings *settings, char *const *inputs, char *folder,
                          GError **error) {
    g_autoptr(cJSON) patch = cJSON_Parse("{\"pipeline\": [\"gauges\"], \"probes\": [], \"load.file\": \"\", "
                                         "\"export\": {\"formats\": [\"hdf5\"], \"positions\": \"\"}}");
    g_autoptr(gv_settings) own = gv_settings_patch(settings, patch, error);
    if (!own)
        return false;
    gv_engine *engine = gv_engine_new(backend, own, (const char *const *)inputs);
    bool done =
        begin(engine, own, inputs, &(choices){.out = folder}, error) &&
        (wait_for_end(engine, nullptr, gv_clock_steady()) || gv_fail(error, GV_ERROR_STATE, "interrupted"));
    gv_engine_stop(engine);
    gv_engine_free(engine);
    return done;
}

/* load.align needs the whole test's strain before the first row is written, so the gauges go through it
 * first. */
static bool align(gv_backend *backend, gv_settings *settings, char *const *inputs, gv_load_feed *feed,
                  GError **error) {
    if (!feed || gv_settings_choice(settings, "load.align") == GV_ALIGN_OFFSET)
        return true;
    if (!gv_settings_json(settings, "gauges")->child)
        return gv_fail(error, GV_ERROR_INVALID, "load.align: needs a gauge along the load");
    g_autofree char *folder = g_dir_make_tmp("gpuvision-XXXXXX", error);
    if (!folder)
        return false;
    g_autofree char *path = g_build_filename(folder, "results.h5", nullptr);
    g_autoptr(gv_recording) gauges =
        follow_gauges(backend, settings, inputs, folder, error) ? gv_recording_open(path, error) : nullptr;
    bool aligned = gauges && gv_stored_test_align(&(gv_stored_test){gauges, settings, .feed = feed}, error);
    gv_folder_remove(folder);
    return aligned;
}

/* A movie needs the whole test's curve and range, so it is made from results.h5. */
static bool film(const gv_settings *settings, char *const *inputs, const char *out, GError **error) {
    if (!(gv_settings_choices(settings, "export.formats") & GV_EXPORT_MP4))
        return true;
    g_autoptr(GStrvBuilder) assignments = g_strv_builder_new();
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        g_autofree char *value = gv_json_print(gv_settings_json(settings, (*row)->key));
        g_autofree char *assignment = g_strconcat((*row)->key, "=", value, nullptr);
        if (g_str_has_prefix((*row)->key, "export.") || g_str_equal((*row)->key, "source.reference"))
            g_strv_builder_add(assignments, assignment);
    }
    g_auto(gv_arguments)
        arguments = {.assignments = g_strv_builder_end(assignments), .operands = g_new0(char *, 2)};
    arguments.operands[0] = g_build_filename(out, "results.h5", nullptr);
    g_auto(gv_stored) stored = {};
    return gv_stored_open(&stored, &arguments, nullptr, error) &&
           gv_stored_add_images(&stored, inputs, error) && gv_stored_film(&stored, out, error);
}

static int analyze(gv_arguments *arguments, choices *chosen, gv_backend_maker *make_backend, GError **error) {
    g_autoptr(gv_settings) settings = settings_with_load(arguments, chosen, error);
    gv_backend *backend = settings && gv_output_check(chosen->out, chosen->force, error)
                              ? make_backend(settings, error)
                              : nullptr;
    if (!backend)
        return GV_EXIT_FAILED;
    if (!align(backend, settings, arguments->operands, chosen->feed, error)) {
        gv_backend_free(backend);
        return GV_EXIT_FAILED;
    }
    gv_engine *engine = gv_engine_new(backend, settings, (const char *const *)arguments->operands);
    int status =
        begin(engine, settings, arguments->operands, chosen, error) ? run(engine, chosen) : GV_EXIT_FAILED;
    gv_engine_free(engine);
    gv_backend_free(backend);
    if (*error || (chosen->feed && !gv_load_feed_finish(chosen->feed, error)))
        return GV_EXIT_FAILED;
    return status != GV_EXIT_DONE || film(settings, arguments->operands, chosen->out, error) ? status
                                                                                             : GV_EXIT_FAILED;
}

int gv_analyze_main(int argc, char **argv, gv_backend_maker *make_backend) {
    g_autoptr(GError) error = nullptr;
    g_auto(gv_arguments) arguments = {};
    g_auto(choices) chosen = {};
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &chosen.out, "The folder for the results", "DIR"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &chosen.force, "Replace an earlier run in that folder", nullptr},
        {"frames", 0, 0, G_OPTION_ARG_FILENAME, &chosen.frames,
         "Only frames A to B-1, from a cold start against the first reference, held fixed", "A:B"},
        {0},
    };
    if (!gv_arguments_parse(&arguments, argc, argv, "analyze INPUT... --out DIR", summary, entries, &error))
        return gv_program_fail(error);
    if (!*arguments.operands || !chosen.out || !*chosen.out) {
        gv_error_set(&error, GV_ERROR_INVALID, "usage: gpuvisiond analyze INPUT... --out DIR (see --help)");
        return gv_program_fail(error);
    }
    gv_program_hold_signals();
    int status = analyze(&arguments, &chosen, make_backend, &error);
    return error ? gv_program_fail(error) : status;
}
