#include "support/lab_rig.h"

#include "cpu/cpu_backend.h"
#include "program/program.h"

#include <glib/gstdio.h>
#include <math.h>

constexpr int64_t PATIENCE_NS = 300000000000;

gv_lab_rig gv_lab_rig_new(const char *parent, const char *settings, const gv_sink *extra) {
    GError *error = nullptr;
    gv_lab_rig rig = {.folder = g_mkdtemp(g_build_filename(parent, "gv-record-XXXXXX", nullptr))};
    g_assert_nonnull(rig.folder);
    rig.path = g_build_filename(rig.folder, "test.h5", nullptr);
    g_autoptr(cJSON) patch = cJSON_Parse(settings);
    cJSON_AddStringToObject(patch, "record.directory", rig.folder);
    g_autoptr(gv_settings) defaults = gv_settings_defaults();
    g_autoptr(gv_settings) chosen = gv_settings_patch(defaults, patch, &error);
    g_assert_no_error(error);
    rig.backend = gv_cpu_backend_new(1, &error);
    rig.engine = gv_engine_new(rig.backend, chosen, nullptr);
    if (extra)
        gv_engine_add_sink(rig.engine, extra->ops, extra->self);
    if (gv_lab_attach(rig.engine, nullptr, nullptr, &error))
        gv_engine_open(rig.engine, &error);
    g_assert_no_error(error);
    rig.recorder = gv_engine_sink(rig.engine, &gv_recorder_ops);
    return rig;
}

void gv_lab_rig_free(gv_lab_rig *rig) {
    gv_engine_free(rig->engine);
    gv_backend_free(rig->backend);
    (void)g_unlink(rig->path);
    g_assert_cmpint(g_rmdir(rig->folder), ==, 0);
    g_free(rig->path);
    g_free(rig->folder);
}

void gv_lab_rig_run(const gv_lab_rig *rig, int frames) {
    g_assert_true(gv_engine_start(rig->engine, frames, nullptr));
    g_assert_true(gv_engine_wait_idle(rig->engine, PATIENCE_NS));
}

static bool state_is(const gv_lab_rig *rig, const char *state) {
    g_autoptr(cJSON) status = cJSON_CreateObject();
    gv_engine_status(rig->engine, status);
    return g_str_equal(gv_json_string(status, "record.state", ""), state);
}

bool gv_lab_rig_finish(const gv_lab_rig *rig) {
    gv_recorder_end(rig->recorder, nullptr);
    while (state_is(rig, "closing"))
        g_usleep(1000);
    return state_is(rig, "idle");
}

double gv_lab_rig_number(const gv_lab_rig *rig, const char *path) {
    g_autoptr(cJSON) status = cJSON_CreateObject();
    gv_engine_status(rig->engine, status);
    return gv_json_number(status, path, NAN);
}
