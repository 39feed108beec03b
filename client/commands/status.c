/* gvctl status: the daemon's state, arranged for people. */
#include "print.h"

#include <math.h>

typedef struct {
    GString *text;
    bool bytes;
} listing;

static void list_nonzero(const char *key, const cJSON *value, void *context) {
    const listing *list = context;
    if (!cJSON_IsNumber(value) || value->valuedouble == 0)
        return;
    g_autofree char *amount =
        list->bytes ? g_format_size((guint64)value->valuedouble) : gv_format_value(value);
    g_string_append_printf(list->text, "%s%s %s", list->text->len ? ", " : "", key, amount);
}

/* A row of an object's numbers, as in "ring 40.1 MB, field 2.3 MB". None if all are zero. */
static void print_amounts(const char *label, const cJSON *object, bool bytes) {
    g_autoptr(GString) text = g_string_new(nullptr);
    gv_visit_leaves(object, list_nonzero, &(listing){text, bytes});
    if (text->len)
        gv_print_row(label, "%s", text->str);
}

static void list_member(const char *key, const cJSON *value, void *context) {
    static const char *const told_elsewhere[] = {"type", "width", "height", "dtype", nullptr};
    GString *text = context;
    g_autofree char *shown = cJSON_IsNumber(value) && value->valuedouble != floor(value->valuedouble)
                                 ? g_strdup_printf("%.4g", value->valuedouble)
                                 : gv_format_value(value);
    bool empty = cJSON_IsNull(value) || (cJSON_IsArray(value) && !value->child);
    if (!empty && !g_strv_contains(told_elsewhere, key))
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", key, shown);
}

static void print_members(const char *label, const cJSON *object) {
    g_autoptr(GString) text = g_string_new(gv_json_string(object, "type", ""));
    gv_visit_leaves(object, list_member, text);
    if (text->len)
        gv_print_row(label, "%s", text->str);
}

static void print_setup(const cJSON *status) {
    const char *message = gv_json_string(status, "message", "");
    gv_print_row("state", "%s%s%s", gv_json_string(status, "state", "?"), *message ? ": " : "", message);
    if (*gv_json_string(status, "instance", ""))
        gv_print_row("name", "%s", gv_json_string(status, "instance", ""));
    gv_print_row("back end", "%s (%s)", gv_json_string(status, "backend", "?"),
                 gv_json_string(status, "device", "?"));
    print_members("source", gv_json_at(status, "source"));
    gv_dtype dtype;
    if (gv_dtype_parse(gv_json_string(status, "image.dtype", ""), &dtype))
        gv_print_row("image", "%.0f x %.0f, %zu-bit samples", gv_json_number(status, "image.width", 0),
                     gv_json_number(status, "image.height", 0), 8 * gv_dtype_size(dtype));
    g_autofree char *stages = gv_format_list(gv_json_at(status, "pipeline"));
    gv_print_row("pipeline", "%s", *stages ? stages : "empty");
}

static void print_resumption(const cJSON *resume) {
    if (!resume)
        return;
    double gap = gv_json_number(resume, "gap_s", NAN);
    const char *problem = gv_json_string(resume, "error", "");
    bool resumed = g_str_equal(gv_json_string(resume, "state", ""), "resumed");
    g_autofree char *after = isnan(gap) ? g_strdup("") : g_strdup_printf(" after a gap of %.1f s", gap);
    gv_print_row("restart", "the test %s%s%s%s", resumed ? "was resumed" : "could NOT be resumed", after,
                 *problem ? ": " : "", problem);
}

static void print_progress(const cJSON *status) {
    gv_print_row("frames", "%.0f acquired, %.0f processed, %.0f dropped; %.1f a second",
                 gv_json_number(status, "frames.acquired", 0), gv_json_number(status, "frames.processed", 0),
                 gv_json_number(status, "frames.dropped", 0), gv_json_number(status, "fps", 0));
    print_amounts("dropped by", gv_json_at(status, "frames.dropped_by"), false);
    if (gv_json_number(status, "field.solved", 0) > 0) {
        double every = gv_json_number(status, "field.every", 1);
        g_autofree char *pace = every > 1 ? g_strdup_printf(", one frame in %.3g", every) : g_strdup("");
        gv_print_row("field", "%.0f of %.0f points measured; %.1f a second%s",
                     gv_json_number(status, "field.ok", 0), gv_json_number(status, "field.points", 0),
                     gv_json_number(status, "field.fps", 0), pace);
        if (gv_json_at(status, "field.advice"))
            gv_print_row("advice", "%s", gv_json_string(status, "field.advice", ""));
    }
    const char *label = "latency";
    const cJSON *lane;
    cJSON_ArrayForEach(lane, gv_json_at(status, "latency_ms")) {
        if (gv_json_number(lane, "p50", 0) <= 0)
            continue;
        gv_print_row(label, "%s: median %.3g ms, p99 %.3g ms", lane->string, gv_json_number(lane, "p50", NAN),
                     gv_json_number(lane, "p99", NAN));
        label = "";
    }
}

static void print_recording(const cJSON *record) {
    const char *state = gv_json_string(record, "state", "idle");
    if (g_str_equal(state, "idle"))
        return;
    g_autofree char *size = g_format_size((guint64)gv_json_number(record, "bytes", 0));
    gv_print_row("record", "%s %s: %.0f frames, %s", state, gv_json_string(record, "path", ""),
                 gv_json_number(record, "written", 0), size);
    double minutes = gv_json_number(record, "full_in_s", NAN) / 60;
    if (minutes >= 0)
        gv_print_row("  disk full", "in %.0f h %.0f min", floor(minutes / 60), floor(fmod(minutes, 60)));
    print_amounts("  LOST to", gv_json_at(record, "lost_to"), false);
    if (gv_json_at(record, "error"))
        gv_print_row("  error", "%s", gv_json_string(record, "error", ""));
}

static void print_channels(const cJSON *load) {
    const cJSON *channel;
    cJSON_ArrayForEach(channel, gv_json_at(load, "channels")) {
        const char *name = gv_json_string(channel, "name", "?");
        if (gv_json_number(channel, "samples", 0) > 0)
            gv_print_row("channel", "%s %.6g %s, %.1f s ago", name, gv_json_number(channel, "value", NAN),
                         gv_json_string(channel, "unit", ""), gv_json_number(channel, "age_s", NAN));
        else
            gv_print_row("channel", "%s has no samples yet", name);
        if (gv_json_number(channel, "bunched", 0) > 0)
            gv_print_row("  LOST", "%.0f samples that came in blocks, with no time",
                         gv_json_number(channel, "bunched", 0));
    }
    if (gv_json_number(load, "refused", 0) > 0)
        gv_print_row("  refused", "%.0f messages of samples; the log says why",
                     gv_json_number(load, "refused", 0));
}

static void print_memory(const cJSON *memory) {
    g_autofree char *ring = g_format_size((guint64)gv_json_number(memory, "ring_bytes", 0));
    gv_print_row("memory", "%s, %.0f buffers, %s", gv_json_string(memory, "mode", "?"),
                 gv_json_number(memory, "buffers", 0), ring);
    print_amounts("  host", gv_json_at(memory, "host"), true);
    print_amounts("  GPU", gv_json_at(memory, "device"), true);
    g_autofree char *spare = g_format_size((guint64)gv_json_number(memory, "device_free", 0));
    if (gv_json_number(memory, "device_free", 0) > 0)
        gv_print_row("  GPU free", "%s", spare);
}

static void show_status(const cJSON *status) {
    print_setup(status);
    print_resumption(gv_json_at(status, "resume"));
    print_progress(status);
    print_recording(gv_json_at(status, "record"));
    print_channels(gv_json_at(status, "load"));
    print_memory(gv_json_at(status, "memory"));
    const char *sealed = cJSON_IsTrue(gv_json_at(status, "publish.encrypted")) ? " (encrypted)" : "";
    gv_print_row("results", "%s%s", gv_json_string(status, "publish.endpoint", "?"), sealed);
    gv_print_row("gauges", "%s%s", gv_json_string(status, "publish.gauges_endpoint", "?"), sealed);
    if (gv_json_number(status, "publish.refused", 0) > 0)
        gv_print_row("  refused", "%.0f connections past the limit of %.0f",
                     gv_json_number(status, "publish.refused", 0),
                     gv_json_number(status, "publish.limit", NAN));
}

static bool run_status(const gv_invocation *call, GError **error) {
    return gv_print_reply(call, gv_request_new("status"), show_status, error);
}

const gv_subcommand gv_status_subcommands[] = {
    {.name = "status", .summary = "Show the state, counters, latency and memory", .run = run_status}, {0}};
