/* The service: sockets, sinks and engine put together, and the main thread's talk with systemd. */
#include "base/clock.h"
#include "base/log.h"
#include "net/limiter.h"
#include "program/resume.h"

#include <inttypes.h>
#include <signal.h>
#include <systemd/sd-daemon.h>

enum { TICK_MS = 100, STATUS_PERIOD_NS = 1000000000 };

static const char summary[] = "Runs the service in the foreground. Other uses, each with its own --help:\n"
                              "  gpuvisiond analyze INPUT... --out DIR    correlate images or a recording\n"
                              "  gpuvisiond calibrate INPUT... --out RIG  calibrate one camera or two\n"
                              "  gpuvisiond nearest QUERY.npy TRAIN.npy   find nearest neighbours\n"
                              "  gpuvisiond export RECORDING              convert a recording's results\n"
                              "  gpuvisiond report RECORDING              write a test report\n"
                              "  gpuvisiond manual settings|commands      print the reference";

typedef struct {
    const gv_arguments *arguments;
    gv_server *server;
    gv_backend *backend;
    gv_test test;
    cJSON *named;        /* by the configuration, when it was last put in force */
    int64_t watchdog_ns; /* 0 without one */
    int64_t next_status;
    bool hung;
} service;

/* Daemons that share a machine cannot all have the usual ports. */
static gv_settings *read_settings(const gv_arguments *arguments, GError **error) {
    g_autoptr(gv_settings) settings = gv_arguments_settings(arguments, nullptr, error);
    if (!settings || !*gv_settings_string(settings, "instance"))
        return g_steal_pointer(&settings);
    g_autoptr(cJSON) free_ports = cJSON_CreateObject();
    cJSON_AddStringToObject(free_ports, "publish.endpoint", "tcp://127.0.0.1:*");
    cJSON_AddStringToObject(free_ports, "publish.gauges_endpoint", "tcp://127.0.0.1:*");
    return gv_arguments_settings(arguments, free_ports, error);
}

static bool open_service(service *self, gv_backend_maker *make_backend, bool fresh, GError **error) {
    g_autoptr(gv_settings) settings = read_settings(self->arguments, error);
    self->server = settings ? gv_server_new(settings, error) : nullptr;
    self->backend = self->server ? make_backend(settings, error) : nullptr;
    if (!self->backend)
        return false;
    self->named = gv_settings_named(settings);
    gv_test_order order = {self->arguments->config, settings, fresh, self->server, self->backend};
    return gv_test_open(&self->test, &order, error) &&
           gv_server_start(self->server, self->test.engine, error);
}

/* Only what was edited changes, so that what clients have set stays. */
static bool apply_edits(service *self, GError **error) {
    g_autoptr(gv_settings) configured = read_settings(self->arguments, error);
    if (!configured || !gv_engine_follow_edits(self->test.engine, self->named, configured, error))
        return false;
    cJSON_Delete(self->named);
    self->named = gv_settings_named(configured);
    gv_state_saver_note_configuration(self->test.state_saver, gv_settings_named(configured));
    return true;
}

static void reload(service *self) {
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, gv_clock_steady() / 1000);
    g_autoptr(GError) error = nullptr;
    if (apply_edits(self, &error))
        gv_engine_event(self->test.engine, GV_EVENT_INFO, "reload", nullptr,
                        "the configuration was reloaded");
    else
        gv_engine_event(self->test.engine, GV_EVENT_ERROR, "reload", nullptr,
                        "the reload changed nothing: %s", error->message);
    sd_notify(0, "READY=1");
}

static void publish_status(service *self) {
    int64_t now = gv_clock_steady();
    if (now < self->next_status)
        return;
    self->next_status = MAX(self->next_status + STATUS_PERIOD_NS, now + STATUS_PERIOD_NS / 2);
    g_autoptr(cJSON) status = cJSON_CreateObject();
    gv_engine_status(self->test.engine, status);
    gv_engine_emit(self->test.engine, &(gv_message){.topic = GV_TOPIC_STATUS, .json = status});
    sd_notifyf(0, "STATUS=%s on %s, %.1f frames/s, %.0f dropped", gv_json_string(status, "state", ""),
               gv_backend_name(self->backend), gv_json_number(status, "fps", 0),
               gv_json_number(status, "frames.dropped", 0));
}

/* The watchdog is fed only while both threads move, so it is the engine that systemd watches. */
static void feed_watchdog(service *self) {
    if (!self->watchdog_ns)
        return;
    bool hung = gv_engine_stall(self->test.engine) > self->watchdog_ns;
    if (hung && !self->hung)
        gv_log(LOG_ERR, "watchdog", "the engine has made no progress for the watchdog's whole period");
    self->hung = hung;
    sd_notify(0, hung ? "WATCHDOG=trigger" : "WATCHDOG=1");
}

static int run(service *self) {
    uint64_t watchdog_us = 0;
    if (sd_watchdog_enabled(0, &watchdog_us) > 0)
        self->watchdog_ns = (int64_t)watchdog_us * 1000;
    gv_log(LOG_INFO, "ready", "ready on %s, with the %s back end (%s)", gv_server_endpoint(self->server),
           gv_backend_name(self->backend), gv_backend_device(self->backend));
    sd_notify(0, "READY=1");
    self->next_status = gv_clock_steady();
    while (!gv_engine_device_lost(self->test.engine)) {
        int received = gv_program_next_signal(TICK_MS);
        if (received == SIGHUP)
            reload(self);
        else if (received)
            return GV_EXIT_DONE;
        feed_watchdog(self);
        publish_status(self);
    }
    return GV_EXIT_FAILED;
}

int gv_serve_main(int argc, char **argv, gv_backend_maker *make_backend) {
    g_autoptr(GError) error = nullptr;
    g_auto(gv_arguments) arguments = {};
    gboolean version = false, fresh = false;
    const GOptionEntry entries[] = {
        {"fresh", 0, 0, G_OPTION_ARG_NONE, &fresh, "Begin a new test, even if the last was interrupted",
         nullptr},
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", nullptr},
        {0}};
    if (!gv_arguments_parse(&arguments, argc, argv, "", summary, entries, &error))
        return gv_program_fail(error);
    if (version) {
        g_print("gpuvisiond " GV_VERSION "\n");
        return GV_EXIT_DONE;
    }
    if (*arguments.operands) {
        gv_error_set(&error, GV_ERROR_INVALID, "unexpected argument \"%s\" (see --help)",
                     *arguments.operands);
        return gv_program_fail(error);
    }
    /* CUDA would load each kernel at its first use, and for a card newer than the program that means
     * compiling it, for longer than the watchdog waits. This moves all of that before READY=1. No thread runs
     * yet. */
    g_setenv("CUDA_MODULE_LOADING", "EAGER", true);
    gv_program_hold_signals();
    gv_make_room_for_connections();
    service self = {.arguments = &arguments};
    int status = open_service(&self, make_backend, fresh, &error) ? run(&self) : gv_program_fail(error);
    sd_notify(0, "STOPPING=1");
    gv_server_free(self.server);
    if (self.test.state_saver)
        gv_state_saver_finish(self.test.state_saver, status != GV_EXIT_DONE);
    gv_engine_free(self.test.engine);
    gv_state_folder_free(self.test.state_folder);
    cJSON_Delete(self.named);
    g_clear_pointer(&self.backend, gv_backend_free);
    return status;
}
