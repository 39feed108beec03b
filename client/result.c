#include "result.h"

#include "base/array_values.h"
#include "base/status.h"
#include "print.h"

#include <math.h>

cJSON *gv_result_values(const gv_array *array) {
    cJSON *values = cJSON_CreateArray();
    for (size_t i = 0, count = gv_array_elements(array); i < count; i++)
        cJSON_AddItemToArray(values, cJSON_CreateNumber(gv_array_value(array, i)));
    return values;
}

double gv_result_value(const gv_wire_message *message, const char *name, size_t index) {
    const gv_array *array = gv_array_list_find(&message->arrays, name);
    return array && index < gv_array_elements(array) ? gv_array_value(array, index) : NAN;
}

static bool is_topic(const gv_wire_message *message, const char *topic) {
    return g_str_equal(message->topic, topic);
}

cJSON *gv_result_json(const gv_wire_message *message, bool with_values) {
    cJSON *json = cJSON_Duplicate(message->header, true);
    gv_json_put(json, "topic", cJSON_CreateString(message->topic));
    cJSON *entry;
    const gv_array *array = message->arrays.items;
    cJSON_ArrayForEach(entry, gv_json_at(json, "arrays")) {
        gv_array_summary summary = gv_array_summarise(array);
        cJSON_AddNumberToObject(entry, "min", summary.min);
        cJSON_AddNumberToObject(entry, "mean", summary.mean);
        cJSON_AddNumberToObject(entry, "max", summary.max);
        if (with_values || is_topic(message, "gauges") || is_topic(message, "channels") ||
            is_topic(message, "probes"))
            cJSON_AddItemToObject(entry, "values", gv_result_values(array));
        array++;
    }
    return json;
}

static void append_summary(GString *line, const gv_wire_message *message, const char *name) {
    const gv_array *array = gv_array_list_find(&message->arrays, name);
    gv_array_summary summary = array ? gv_array_summarise(array) : (gv_array_summary){};
    if (summary.count)
        g_string_append_printf(line, "  %s %.4g [%.4g, %.4g]%s%s", name, summary.mean, summary.min,
                               summary.max, *array->unit ? " " : "", array->unit);
}

static void append_field(GString *line, const gv_wire_message *message) {
    const gv_array *status = gv_array_list_find(&message->arrays, "status");
    size_t points = status ? gv_array_elements(status) : 0;
    size_t measured = 0;
    for (size_t i = 0; i < points; i++)
        measured += gv_array_value(status, i) == GV_STATUS_OK;
    g_string_append_printf(line, "  %zu of %zu points", measured, points);
    static const char *const names[] = {"u", "v", "exx", "eyy", "sector_u", "sector_v"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        append_summary(line, message, names[i]);
}

static void append_gauges(GString *line, const gv_wire_message *message) {
    size_t index = 0;
    const cJSON *name;
    cJSON_ArrayForEach(name, gv_json_at(message->header, "names")) {
        g_autofree char *shown = gv_format_value(name);
        double status = gv_result_value(message, "status", index);
        if (status == GV_STATUS_OK)
            g_string_append_printf(line, "  %s %+.6f (%.3f px)", shown,
                                   gv_result_value(message, "strain", index),
                                   gv_result_value(message, "length", index));
        else
            g_string_append_printf(line, "  %s LOST (%s)", shown,
                                   gv_status_name(status > 0 ? (int)status : -1));
        index++;
    }
}

static void append_channels(GString *line, const gv_wire_message *message) {
    size_t index = 0;
    const cJSON *name;
    cJSON_ArrayForEach(name, gv_json_at(message->header, "names")) {
        g_autofree char *shown = gv_format_value(name);
        const char *unit =
            cJSON_GetStringValue(cJSON_GetArrayItem(gv_json_at(message->header, "units"), (int)index));
        g_string_append_printf(line, "  %s %.6g %s", shown, gv_result_value(message, "values", index++),
                               unit ? unit : "");
    }
    if (isfinite(gv_result_value(message, "stress", 0)))
        g_string_append_printf(line, "  stress %.6g MPa", gv_result_value(message, "stress", 0));
}

/* Each probe's mean of the first quantity. */
static void append_probes(GString *line, const gv_wire_message *message) {
    const gv_array *summary = gv_array_list_find(&message->arrays, "probe_summary");
    g_autofree char *quantity =
        gv_format_value(cJSON_GetArrayItem(gv_json_at(message->header, "probes.quantities"), 0));
    size_t index = 0;
    const cJSON *name;
    cJSON_ArrayForEach(name, gv_json_at(message->header, "probes.names")) {
        g_autofree char *shown = gv_format_value(name);
        size_t first = summary ? index++ * summary->shape[1] * summary->shape[2] : 0;
        g_string_append_printf(line, "  %s %s %.6g", shown, quantity,
                               gv_result_value(message, "probe_summary", first));
    }
}

static void append_image(GString *line, const gv_wire_message *message) {
    const gv_array *image = message->arrays.items;
    if (message->arrays.count && image->rank >= 2) {
        g_string_append_printf(line, "  %zu x %zu", image->shape[1], image->shape[0]);
        append_summary(line, message, image->name);
    }
    if (is_topic(message, "sobel"))
        g_string_append_printf(line, "  mean gradient %.4g  saturated %.2f%%",
                               gv_json_number(message->header, "mean_gradient", NAN),
                               100 * gv_json_number(message->header, "saturated_fraction", NAN));
}

static void append_matches(GString *line, const gv_wire_message *message) {
    const gv_array *inliers = gv_array_list_find(&message->arrays, "inlier");
    gv_array_summary pairs = inliers ? gv_array_summarise(inliers) : (gv_array_summary){};
    g_string_append_printf(line, "  %zu pairs, %.0f inliers", pairs.count,
                           pairs.count ? pairs.mean * (double)pairs.count : 0);
    const gv_array *transform = gv_array_list_find(&message->arrays, "transform");
    bool found = transform && gv_array_summarise(transform).count;
    g_string_append(line, found ? "  transform" : "  no consistent transform");
    for (size_t i = 0; found && i < gv_array_elements(transform); i++)
        g_string_append_printf(line, " %.5g", gv_array_value(transform, i));
}

static void append_event(GString *line, const gv_wire_message *message) {
    const cJSON *header = message->header;
    g_string_append_printf(line, "  %s %s: %s", gv_json_string(header, "level", ""),
                           gv_json_string(header, "type", ""), gv_json_string(header, "message", ""));
}

static void append_status(GString *line, const gv_wire_message *message) {
    const cJSON *header = message->header;
    g_string_append_printf(line, "  %s  %.1f frames/s  %.0f processed  %.0f dropped",
                           gv_json_string(header, "state", "?"), gv_json_number(header, "fps", 0),
                           gv_json_number(header, "frames.processed", 0),
                           gv_json_number(header, "frames.dropped", 0));
}

char *gv_result_line(const gv_wire_message *message) {
    static const struct {
        const char *topic;
        void (*append)(GString *line, const gv_wire_message *message);
    } kinds[] = {{"field", append_field}, {"gauges", append_gauges}, {"channels", append_channels},
                 {"frame", append_image}, {"sobel", append_image},   {"matches", append_matches},
                 {"event", append_event}, {"status", append_status}, {"probes", append_probes}};
    g_autoptr(GString) line = g_string_new(nullptr);
    g_string_printf(line, "%s %.0f", message->topic, gv_json_number(message->header, "seq", 0));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (is_topic(message, kinds[i].topic))
            kinds[i].append(line, message);
    return gv_format_plain(line->str);
}
