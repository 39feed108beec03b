/* gvctl live: the values at the middle of the image, refreshed in place. */
#include "live.h"

#include "base/array_values.h"
#include "base/clock.h"
#include "feed.h"
#include "options.h"
#include "print.h"
#include "result.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

constexpr int64_t TERMINAL_PERIOD_NS = 200000000;
constexpr int64_t LOG_PERIOD_NS = 1000000000;

typedef struct {
    cJSON *status, *settings;
    gv_wire_message *field, *gauges;
    char *problem; /* why the daemon cannot be reached, or NULL */
} latest;

static void add_reading(cJSON *display, const char *name, const char *unit, double measured, double truth) {
    cJSON *reading = cJSON_CreateObject();
    cJSON_AddStringToObject(reading, "name", name);
    cJSON_AddStringToObject(reading, "unit", unit);
    cJSON_AddNumberToObject(reading, "measured", measured);
    if (isfinite(truth))
        cJSON_AddNumberToObject(reading, "true", truth);
    cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(display, "readings"), reading);
}

/* How much further than the truth's own point a point at (dx, dy) from it has truly moved. NaN without truth.
 */
static void true_offset(const cJSON *header, double dx, double dy, double offset[2]) {
    offset[0] =
        gv_json_number(header, "truth.dudx", NAN) * dx + gv_json_number(header, "truth.dudy", NAN) * dy;
    offset[1] =
        gv_json_number(header, "truth.dvdx", NAN) * dx + gv_json_number(header, "truth.dvdy", NAN) * dy;
}

/* Of the grid's points along one axis, the one nearest to the truth's point, or else the middle one. */
static size_t nearest_index(const cJSON *header, const char *truth, const char *origin, size_t count) {
    double index = (gv_json_number(header, truth, NAN) - gv_json_number(header, origin, 0)) /
                   gv_json_number(header, "grid.step", 1);
    return index >= 0 && index <= (double)count - 1 ? (size_t)lround(index) : count / 2;
}

static void add_field(cJSON *display, const latest *seen) {
    const cJSON *header = seen->field->header;
    const gv_array *u = gv_array_list_find(&seen->field->arrays, "u");
    if (!u || u->rank != 2 || !gv_array_elements(u))
        return;
    size_t column = nearest_index(header, "truth.x", "grid.x0", u->shape[1]);
    size_t row = nearest_index(header, "truth.y", "grid.y0", u->shape[0]);
    size_t index = row * u->shape[1] + column;
    double step = gv_json_number(header, "grid.step", 0);
    double x = gv_json_number(header, "grid.x0", 0) + (double)column * step;
    double y = gv_json_number(header, "grid.y0", 0) + (double)row * step;
    gv_json_put(display, "seq", cJSON_CreateNumber(gv_json_number(header, "seq", 0)));
    gv_json_put(display, "measured_points", cJSON_CreateNumber((double)gv_array_summarise(u).count));
    gv_json_put(display, "point", cJSON_CreateDoubleArray((double[]){x, y}, 2));

    double dx = x - gv_json_number(header, "truth.x", NAN);
    double dy = y - gv_json_number(header, "truth.y", NAN);
    /* A necking specimen's truth is known only near its own point. */
    bool known =
        gv_json_number(seen->settings, "settings.simulator.necking", NAN) == 0 || hypot(dx, dy) <= step;
    double offset[2];
    true_offset(header, known ? dx : NAN, dy, offset);
    add_reading(display, "u", "px", gv_result_value(seen->field, "u", index),
                gv_json_number(header, "truth.u", NAN) + offset[0]);
    add_reading(display, "v", "px", gv_result_value(seen->field, "v", index),
                gv_json_number(header, "truth.v", NAN) + offset[1]);
    for (const char *const *name = (const char *const[]){"u_mm", "v_mm", "w_mm", nullptr};
         *name && gv_array_list_find(&seen->field->arrays, "w_mm"); name++)
        add_reading(display, *name, "mm", gv_result_value(seen->field, *name, index), NAN);

    known &= g_str_equal(gv_json_string(seen->settings, "settings.strain.measure", ""), "green");
    static const char *const strains[] = {"exx", "eyy", "exy"};
    for (size_t i = 0; i < G_N_ELEMENTS(strains); i++)
        if (gv_array_list_find(&seen->field->arrays, strains[i]))
            add_reading(display, strains[i], "%", 100 * gv_result_value(seen->field, strains[i], index),
                        known ? 100 * gv_json_number(gv_json_at(header, "truth"), strains[i], NAN) : NAN);
}

static double true_gauge_strain(const latest *seen, const cJSON *gauge) {
    double from[2];
    double to[2];
    if (gv_json_number(seen->settings, "settings.simulator.necking", NAN) != 0 ||
        !gv_json_numbers(gv_json_at(gauge, "from"), 2, from) ||
        !gv_json_numbers(gv_json_at(gauge, "to"), 2, to))
        return NAN;
    double dx = to[0] - from[0];
    double dy = to[1] - from[1];
    double offset[2];
    true_offset(seen->gauges->header, dx, dy, offset);
    return hypot(dx + offset[0], dy + offset[1]) / hypot(dx, dy) - 1;
}

static void add_gauges(cJSON *display, const latest *seen) {
    size_t index = 0;
    const cJSON *gauge;
    cJSON_ArrayForEach(gauge, gv_json_at(seen->settings, "settings.gauges")) {
        g_autofree char *name = g_strconcat("gauge ", gv_json_string(gauge, "name", "?"), nullptr);
        add_reading(display, name, "%", 100 * gv_result_value(seen->gauges, "strain", index++),
                    100 * true_gauge_strain(seen, gauge));
    }
}

static bool is_current(const gv_wire_message *message, const latest *seen) {
    return message && gv_json_number(message->header, "generation", -1) ==
                          gv_json_number(seen->settings, "generation", -2);
}

static cJSON *display_new(const latest *seen) {
    cJSON *display = cJSON_CreateObject();
    cJSON_AddStringToObject(display, "state", gv_json_string(seen->status, "state", "absent"));
    cJSON_AddArrayToObject(display, "readings");
    if (is_current(seen->field, seen))
        add_field(display, seen);
    if (is_current(seen->gauges, seen))
        add_gauges(display, seen);
    return display;
}

static void append_number(GString *text, double value) {
    /* Adding zero turns -0 into 0. */
    g_string_append_printf(text, " %+11.4f", round(value * 1e4) / 1e4 + 0.0);
}

static void append_reading(GString *text, const cJSON *reading) {
    g_autofree char *name = gv_format_value(gv_json_at(reading, "name"));
    double measured = gv_json_number(reading, "measured", NAN);
    double truth = gv_json_number(reading, "true", NAN);
    g_string_append_printf(text, "  %s%*s %-3s", name, (int)MAX(0, 16 - g_utf8_strlen(name, -1)), "",
                           gv_json_string(reading, "unit", ""));
    if (isfinite(measured))
        append_number(text, measured);
    else
        g_string_append_printf(text, " %11s", "lost");
    if (isfinite(truth))
        append_number(text, truth);
    if (isfinite(measured - truth))
        append_number(text, measured - truth);
    g_string_append_c(text, '\n');
}

static void append_display(GString *text, const latest *seen, const cJSON *display) {
    const cJSON *status = seen->status;
    bool simulated = g_str_equal(gv_json_string(status, "source.type", ""), "simulator");
    g_string_append_printf(text, "%s, %s, %s: %.1f frames/s, %.0f dropped\n",
                           gv_json_string(status, "state", "?"),
                           simulated ? "SIMULATED specimen" : gv_json_string(status, "source.type", "?"),
                           gv_json_string(status, "backend", "?"), gv_json_number(status, "fps", 0),
                           gv_json_number(status, "frames.dropped", 0));
    double point[2];
    if (gv_json_numbers(gv_json_at(display, "point"), 2, point))
        g_string_append_printf(text, "frame %.0f, %.0f points measured; at (%.0f, %.0f):\n",
                               gv_json_number(display, "seq", 0),
                               gv_json_number(display, "measured_points", 0), point[0], point[1]);
    const cJSON *readings = gv_json_at(display, "readings");
    if (readings->child)
        g_string_append_printf(text, "%34s%s\n", "measured", simulated ? "        true       error" : "");
    const cJSON *reading;
    cJSON_ArrayForEach(reading, readings) {
        append_reading(text, reading);
    }
}

/* On a terminal the text takes the place of the last one, with wrapping off so that lines can be counted. */
static void draw(const char *text, int *lines) {
    if (!isatty(STDOUT_FILENO)) {
        puts(text);
        return;
    }
    if (*lines)
        printf("\033[%dA", *lines);
    printf("\r\033[J\033[?7l%s\033[?7h", text);
    for (*lines = 0; *text; text++)
        *lines += *text == '\n';
}

static void show(const gv_invocation *call, const latest *seen, int *lines) {
    g_autoptr(cJSON) display = display_new(seen);
    g_autoptr(GString) text = g_string_new(nullptr);
    if (seen->problem)
        g_string_printf(text, "Waiting: %s\n", seen->problem);
    else
        append_display(text, seen, display);
    if (call->json)
        gv_print_json(display);
    else
        draw(text->str, lines);
    fflush(stdout);
}

static void forget(latest *seen) {
    cJSON_Delete(seen->status);
    cJSON_Delete(seen->settings);
    g_clear_pointer(&seen->field, gv_wire_message_free);
    g_clear_pointer(&seen->gauges, gv_wire_message_free);
    g_free(seen->problem);
    *seen = (latest){};
}

static bool listen_once(gv_connection *daemon, gv_feed *feed, latest *seen, GError **error) {
    g_autoptr(gv_wire_message) message = nullptr;
    if (!gv_feed_next(feed, &message, error))
        return false;
    if (!message)
        return true;
    g_clear_pointer(&seen->problem, g_free);
    bool is_status = g_str_equal(message->topic, "status");
    double generation = gv_json_number(message->header, "generation", 0);
    if (!is_status && generation != gv_json_number(seen->settings, "generation", -1)) {
        cJSON_Delete(seen->settings);
        seen->settings = gv_connection_ask(daemon, gv_request_new("get"), error);
        if (!seen->settings)
            return false;
        gv_json_put(seen->settings, "generation", cJSON_CreateNumber(generation));
    }
    if (is_status) {
        cJSON_Delete(seen->status);
        seen->status = g_steal_pointer(&message->header);
        return true;
    }
    gv_wire_message **kept = g_str_equal(message->topic, "field") ? &seen->field : &seen->gauges;
    g_clear_pointer(kept, gv_wire_message_free);
    *kept = g_steal_pointer(&message);
    return true;
}

void gv_live_show(const gv_invocation *call, int64_t updates) {
    g_autoptr(gv_feed) feed = gv_feed_new(call->daemon, (const char *[]){"field", "gauges", nullptr});
    latest seen = {};
    int64_t due = 0;
    int lines = 0;
    gv_catch_interrupts();
    while (updates > 0 && !gv_interrupted() && !ferror(stdout)) {
        g_autoptr(GError) error = nullptr;
        if (!listen_once(call->daemon, feed, &seen, &error)) {
            forget(&seen);
            seen.problem = g_strdup(error->message);
            g_usleep(TERMINAL_PERIOD_NS / 1000);
        }
        if ((!seen.status && !seen.problem) || gv_clock_steady() < due || gv_interrupted())
            continue;
        show(call, &seen, &lines);
        due = gv_clock_steady() + (isatty(STDOUT_FILENO) ? TERMINAL_PERIOD_NS : LOG_PERIOD_NS);
        updates--;
    }
    forget(&seen);
}

static char *count;

static bool run_live(const gv_invocation *call, GError **error) {
    int64_t updates = INT64_MAX;
    if (count && !gv_option_integer("count", count, 1, G_MAXINT, &updates, error))
        return false;
    gv_live_show(call, updates);
    return true;
}

static const GOptionEntry options[] = {
    {"count", 0, 0, G_OPTION_ARG_STRING, &count, "End after N displays", "N"}, {0}};

const gv_subcommand gv_live_subcommands[] = {
    {.name = "live",
     .summary = "Show live values in the terminal",
     .details =
         "Shows the displacement and strain at the middle of the grid, and every gauge, until Ctrl-C. With "
         "the simulator, the true values stand beside them. It waits for a daemon that is absent.",
     .options = options,
     .run = run_live},
    {0}};
