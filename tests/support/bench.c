#include "support/bench.h"

#include "base/clock.h"
#include "cpu/cpu_backend.h"
#include "cuda_backend.h"

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>

enum { MIN_CALLS = 3, MAX_CALLS = 20000 };

static char *backend_name = "cpu";
static gboolean quick;
static char **prefixes;

static void give_up(const GError *error) {
    g_printerr("%s: %s\n", g_get_prgname(), error->message);
    exit(1);
}

void gv_bench_init(int argc, char **argv) {
    const GOptionEntry entries[] = {
        {"backend", 0, 0, G_OPTION_ARG_STRING, &backend_name, "cuda or cpu", "NAME"},
        {"quick", 0, 0, G_OPTION_ARG_NONE, &quick, "Fewer rows, timed for less long", nullptr},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_STRING_ARRAY, &prefixes, nullptr, "[PREFIX...]"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_add_main_entries(context, entries, nullptr);
    GError *error = nullptr;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        give_up(error);
}

bool gv_bench_quick(void) {
    return quick;
}

bool gv_bench_on_gpu(void) {
    return g_str_equal(backend_name, "cuda");
}

bool gv_bench_wanted(const char *name) {
    for (char **prefix = prefixes; prefix && *prefix; prefix++)
        if (g_str_has_prefix(name, *prefix) || g_str_has_prefix(*prefix, name))
            return true;
    return !prefixes;
}

gv_backend *gv_bench_backend(int threads) {
    GError *error = nullptr;
    gv_backend *backend =
        gv_bench_on_gpu() ? gv_cuda_backend_new(0, &error) : gv_cpu_backend_new(threads, &error);
    if (!backend)
        give_up(error);
    return backend;
}

static int compare_times(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

double gv_bench_time(void (*step)(void *context, int call), void *context) {
    static int64_t times[MAX_CALLS];
    step(context, 0);
    int64_t now = gv_clock_steady(), end = now + (quick ? 80 : 400) * INT64_C(1000000);
    int calls = 0;
    while (calls < MIN_CALLS || (now < end && calls < MAX_CALLS)) {
        int64_t before = now;
        step(context, calls + 1);
        now = gv_clock_steady();
        times[calls++] = now - before;
    }
    qsort(times, calls, sizeof *times, compare_times);
    int middle = calls / 2;
    return 1e-9 * times[middle];
}

static void add_text(cJSON *row, const char *key, const char *text) {
    if (text)
        cJSON_AddStringToObject(row, key, text);
}

static void add_number(cJSON *row, const char *key, double number) {
    if (number != 0)
        cJSON_AddNumberToObject(row, key, number);
}

static void print_row(cJSON *row, const char *name) {
    add_text(row, "name", name);
    add_text(row, "backend", backend_name);
    char *line = cJSON_PrintUnformatted(row);
    puts(line);
    fflush(stdout);
    cJSON_free(line);
    cJSON_Delete(row);
}

void gv_bench_report(const gv_bench_row *row) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "value", row->value);
    add_text(json, "unit", row->unit);
    add_text(json, "peer", row->peer);
    add_number(json, "floor", row->floor);
    add_number(json, "goal", row->goal);
    add_number(json, "floor_vs_peer", row->floor_vs_peer);
    add_number(json, "goal_vs_peer", row->goal_vs_peer);
    add_number(json, "limit", row->limit);
    add_text(json, "bound", row->bound);
    add_number(json, "work", row->work);
    add_text(json, "note", row->note);
    print_row(json, row->name);
}

void gv_bench_wrong(const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cJSON *json = cJSON_CreateObject();
    add_text(json, "wrong", message);
    print_row(json, name);
}
