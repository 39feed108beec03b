#include "program/resume.h"

#include "base/clock.h"
#include "base/log.h"
#include "control/calibration.h"
#include "sink/preview/preview.h"
#include "sink/publish/publish.h"
#include "sink/record/recorder.h"
#include "source/camera/requests.h"

#include <math.h>

static bool open_engine(gv_test *test, const gv_test_order *order, gv_settings *settings,
                        const gv_saved *saved, GError **error) {
    test->engine = gv_engine_new(order->backend, settings, nullptr);
    gv_preview_attach(test->engine, gv_publisher_attach(test->engine));
    gv_calibration_attach(test->engine);
    if (gv_lab_attach(test->engine, nullptr, nullptr, error)) {
        test->state_saver = gv_state_saver_attach(test->engine, saved);
        if (gv_engine_open(test->engine, error))
            return true;
    }
    test->state_saver = nullptr;
    g_clear_pointer(&test->engine, gv_engine_free);
    return false;
}

static gv_settings *settings_after(const gv_saved *saved, gv_settings *configured, GError **error) {
    if (!saved->checkpoint.settings)
        return gv_settings_ref(configured);
    g_autoptr(cJSON) in_force = gv_settings_to_json(saved->checkpoint.settings);
    return gv_settings_follow_edits(in_force, saved->named, configured, error);
}

static bool same_settings(const gv_settings *a, const gv_settings *b) {
    g_autoptr(cJSON) x = gv_settings_to_json(a);
    g_autoptr(cJSON) y = gv_settings_to_json(b);
    return cJSON_Compare(x, y, true);
}

/* What clients had set may no longer go with the configuration, or may name a file that has gone. */
static bool reopen_engine(gv_test *test, const gv_test_order *order, gv_saved *saved, GError **error) {
    g_autoptr(GError) problem = nullptr;
    g_autoptr(gv_settings) settings = settings_after(saved, order->configured, &problem);
    if (settings && open_engine(test, order, settings, saved, &problem))
        return true;
    if (settings && !saved->checkpoint.mask && same_settings(settings, order->configured)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    g_free(saved->checkpoint.no_zero);
    saved->checkpoint.no_zero =
        g_strconcat("its settings no longer work: ", problem ? problem->message : "", nullptr);
    g_clear_pointer(&saved->checkpoint.mask, gv_shared_unref);
    return open_engine(test, order, order->configured, saved, error);
}

static void carry_recording_on(gv_engine *engine, const gv_saved *saved) {
    g_autoptr(GError) error = nullptr;
    if (saved->recording &&
        !gv_recorder_carry_on(gv_engine_sink(engine, &gv_recorder_ops), saved->recording,
                              saved->checkpoint.running ? &saved->progress_note.progress : nullptr, &error))
        gv_engine_event(engine, GV_EVENT_ERROR, "resume_failed", nullptr, "the recording %s cannot go on: %s",
                        gv_json_string(saved->recording, "name", ""), error->message);
}

static void announce(gv_engine *engine, const gv_saved *saved) {
    if (!saved->progress_note.wall_ns)
        return;
    g_auto(gv_checkpoint) now = gv_engine_checkpoint(engine);
    double gap =
        fmax(round(gv_seconds_between(saved->progress_note.wall_ns, gv_clock_wall()) * 1e3) / 1e3, 0);
    cJSON *details = cJSON_CreateObject();
    cJSON_AddNumberToObject(details, "gap_s", gap);
    gv_engine_event(engine, GV_EVENT_WARNING, "resume", details,
                    "the daemon was restarted, which left a gap of %.1f s%s", gap,
                    now.reference ? "; the test was resumed against the same reference" : "");
}

/* An edit of the source's settings ends them, as a change does. */
static void restore_camera_features(gv_engine *engine, const gv_saved *saved, const gv_settings *settings) {
    if (!saved->camera || !saved->checkpoint.settings ||
        (gv_settings_cost(saved->checkpoint.settings, settings) & GV_REBUILDS_SOURCE))
        return;
    gv_source *source = gv_engine_borrow_source(engine);
    gv_camera_adopt_changes(source, saved->camera);
    gv_engine_return_source(engine, source);
}

static bool should_run(const gv_saved *saved, const gv_settings *configured) {
    g_autoptr(cJSON) named = gv_settings_named(configured);
    const cJSON *now = cJSON_GetObjectItemCaseSensitive(named, "source.autostart");
    bool edited =
        now && !cJSON_Compare(now, cJSON_GetObjectItemCaseSensitive(saved->named, "source.autostart"), true);
    return edited || !saved->checkpoint.settings ? gv_settings_bool(configured, "source.autostart")
                                                 : saved->checkpoint.running;
}

static bool resume(gv_test *test, const gv_test_order *order, gv_saved *saved, GError **error) {
    if (!reopen_engine(test, order, saved, error))
        return false;
    g_autoptr(gv_settings) settings = gv_engine_settings(test->engine);
    gv_progress from = saved->progress_note.progress;
    if (saved->checkpoint.settings && gv_shows_another_scene(saved->checkpoint.settings, settings))
        from.position = 0;
    restore_camera_features(test->engine, saved, settings);
    carry_recording_on(test->engine, saved);
    announce(test->engine, saved);
    return gv_engine_carry_on(test->engine, &from, should_run(saved, order->configured), error);
}

static bool begin(gv_test *test, const gv_test_order *order, GError **error) {
    if (!open_engine(test, order, order->configured, nullptr, error) ||
        (gv_settings_bool(order->configured, "source.autostart") && !gv_engine_start(test->engine, 0, error)))
        return false;
    if (test->state_folder)
        gv_state_folder_clear(test->state_folder);
    return true;
}

bool gv_test_open(gv_test *test, const gv_test_order *order, GError **error) {
    g_autoptr(GError) no_state_folder = nullptr;
    test->state_folder = gv_state_folder_open(order->configured, order->config,
                                              gv_server_endpoint(order->server), &no_state_folder);
    if (no_state_folder)
        gv_log(LOG_WARNING, "state_unsaved",
               "no test will survive a restart, since its state cannot be saved: %s",
               no_state_folder->message);
    g_auto(gv_saved) saved = {};
    bool found = !order->fresh && test->state_folder && gv_state_folder_is_used(test->state_folder);
    bool lost = !order->fresh && !found && gv_server_was_abandoned(order->server);
    if (found)
        saved = gv_saved_read(test->state_folder);
    if (lost)
        saved.checkpoint.no_zero =
            g_strdup("the last daemon did not end cleanly, and no state of it was found");
    if (!(found || lost ? resume(test, order, &saved, error) : begin(test, order, error)))
        return false;
    gv_state_saver_note_configuration(test->state_saver, gv_settings_named(order->configured));
    return !test->state_folder || gv_state_saver_start(test->state_saver, test->state_folder, error);
}
