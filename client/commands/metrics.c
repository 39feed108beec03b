/* gvctl metrics: the status in Prometheus's text format. */
#include "print.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    const char *name; /* a counter's ends in _total */
    const char *path; /* in the status */
    const char *help;
    const char *label;  /* if the path leads to an object: the label that its keys become */
    const char *member; /* if each of that object's members is an object: the number in it */
    double scale;       /* to base units; 0 for none */
} metric;

static const metric metrics[] = {
    {"frames_acquired_total", "frames.acquired", .help = "Frames that the source delivered or lost."},
    {"frames_processed_total", "frames.processed", .help = "Frames that went through the pipeline."},
    {"frames_dropped_total", "frames.dropped_by", "Frames that were dropped.", .label = "cause"},
    {"frames_per_second", "fps", .help = "The present rate of processed frames."},
    {"fields_solved_total", "field.solved", .help = "Frames whose field was solved."},
    {"fields_skipped_total", "field.skipped", .help = "Frames that the field left out."},
    {"field_points_ok", "field.ok", .help = "Points measured in the last field."},
    {"field_points_measurable", "field.measurable", .help = "Points in the region with texture."},
    {"latency_median_seconds", "latency_ms", "Median time from frame to result.", "lane", "p50", 1e-3},
    {"latency_p99_seconds", "latency_ms", "99th percentile of the time from frame to result.", "lane", "p99",
     1e-3},
    {"settings_generation", "generation", .help = "Rises with each change of settings."},
    {"ring_bytes", "memory.ring_bytes", .help = "Size of the ring of frame buffers."},
    {"host_memory_bytes", "memory.host", "Host memory in use.", .label = "purpose"},
    {"device_memory_bytes", "memory.device", "GPU memory in use.", .label = "purpose"},
    {"device_free_bytes", "memory.device_free", .help = "GPU memory that is free."},
    {"record_written_frames", "record.written", .help = "Frames of the present recording that are on disk."},
    {"record_lost_frames", "record.lost", .help = "Frames missing from the present recording."},
    {"record_disk_full_seconds", "record.full_in_s", .help = "Forecast time until the disk is full."},
};

static void put_head(const char *name, const char *help) {
    printf("# HELP gpuvision_%s %s\n# TYPE gpuvision_%s %s\n", name, help, name,
           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

/* The labels are names and values by turns, ending with NULL. */
static void put_sample(const gv_invocation *call, const char *name, const char *const *labels, double value) {
    printf("gpuvision_%s{daemon=\"%s\"", name, call->target->name ? call->target->name : "default");
    for (; labels && *labels; labels += 2) {
        g_autofree char *plain = gv_format_plain(labels[1]);
        g_autoptr(GString) text = g_string_new(plain);
        g_string_replace(text, "\\", "\\\\", 0);
        g_string_replace(text, "\"", "\\\"", 0);
        printf(",%s=\"%s\"", labels[0], text->str);
    }
    printf("} %.15g\n", value);
}

static void put_metric(const gv_invocation *call, const metric *row, const cJSON *status) {
    const cJSON *found = gv_json_at(status, row->path);
    if (row->label ? !cJSON_IsObject(found) : !cJSON_IsNumber(found))
        return;
    put_head(row->name, row->help);
    if (!row->label)
        put_sample(call, row->name, nullptr, found->valuedouble);
    for (const cJSON *part = found->child; part; part = part->next) {
        double value = cJSON_GetNumberValue(row->member ? gv_json_at(part, row->member) : part);
        if (isfinite(value))
            put_sample(call, row->name, (const char *[]){row->label, part->string, nullptr},
                       row->scale ? value * row->scale : value);
    }
}

static void put_identity(const gv_invocation *call, const cJSON *status) {
    put_head("info", "What the daemon runs on.");
    put_sample(call, "info",
               (const char *[]){"backend", gv_json_string(status, "backend", ""), "device",
                                gv_json_string(status, "device", ""), "source",
                                gv_json_string(status, "source.type", ""), "memory_mode",
                                gv_json_string(status, "memory.mode", ""), nullptr},
               1);
    put_head("state", "1 for the state that the daemon is in.");
    static const char *const states[] = {"stopped", "running", "waiting", "fault"};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        put_sample(call, "state", (const char *[]){"state", states[i], nullptr},
                   g_str_equal(states[i], gv_json_string(status, "state", "")));
}

static bool run_metrics(const gv_invocation *call, GError **error) {
    if (call->json)
        return gv_fail(error, GV_ERROR_INVALID, "metrics has no JSON form: use `gvctl --json status`");
    g_autoptr(cJSON) status = gv_connection_ask(call->daemon, gv_request_new("status"), error);
    put_head("up", "1 if the daemon answered.");
    put_sample(call, "up", nullptr, status != nullptr);
    if (!status)
        return false;
    put_identity(call, status);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        put_metric(call, &metrics[i], status);
    return true;
}

const gv_subcommand gv_metrics_subcommands[] = {
    {.name = "metrics",
     .summary = "Print the status as Prometheus text",
     .details =
         "Prints counters, latency and memory in Prometheus's text format, for node_exporter's textfile "
         "collector. If no daemon answers, it prints gpuvision_up as 0 and fails.",
     .run = run_metrics},
    {0}};
