/* The probes as two CSV tables: their readings, a row a field, and the lines' profiles, a row a sample. */
#include "sink/export/export.h"

#include "base/whole_file.h"
#include "pipeline/probe_readings.h"
#include "sink/export/csv_text.h"
#include "sink/export/stopwatch.h"
#include "source/replay_hint.h"

typedef struct {
    gv_output_kind kind;
    char *path, *headings;
    FILE *file;
} table;

typedef struct {
    char *folder;
    table history, profiles;
    gv_stopwatch stopwatch;
    GError *failure;
} probe_tables;

static const char *const statistics[GV_PROBE_STATISTICS] = {"mean", "min", "max", "sd", "measured"};

static void append_probe(const gv_probe_readings *readings, size_t probe, GString *headings, GString *row) {
    const char *name = readings->names[probe];
    bool point = g_str_equal(readings->kinds[probe], "point");
    if (point) {
        gv_csv_append_heading(headings, name, "measured", "");
        gv_csv_append_number(row, "%.7g", gv_probe_summary(readings, probe, 0)[GV_PROBE_MEASURED]);
    }
    for (size_t i = 0; i < readings->quantities; i++) {
        for (int statistic = 0; statistic < (point ? 1 : GV_PROBE_STATISTICS); statistic++) {
            g_autofree char *owner =
                point ? g_strdup(name) : g_strconcat(name, "_", statistics[statistic], nullptr);
            gv_csv_append_heading(headings, owner, readings->quantity_names[i],
                                  statistic == GV_PROBE_MEASURED ? "" : readings->units[i]);
            gv_csv_append_number(row, "%.7g", gv_probe_summary(readings, probe, i)[statistic]);
        }
    }
}

static void append_profile(const gv_probe_readings *readings, const char *start, const char *name,
                           size_t line, GString *rows) {
    for (size_t sample = 0; sample < readings->samples; sample++) {
        g_string_append_c(g_string_append(rows, start), ',');
        gv_csv_append_text(rows, name);
        for (int member = 0; member < GV_PLACE_MEMBERS; member++)
            gv_csv_append_number(rows, "%.7g", gv_probe_places(readings, line, member)[sample]);
        for (size_t i = 0; i < readings->quantities; i++)
            gv_csv_append_number(rows, "%.7g", gv_probe_profile(readings, line, i)[sample]);
        g_string_append_c(rows, '\n');
    }
}

/* If a replay changes the probes, the headings are written again. */
static bool write_rows(probe_tables *self, table *to, const GString *headings, const GString *rows) {
    if (!to->file) {
        to->path = gv_output_claim(self->folder, to->kind, nullptr, &self->failure);
        if (!to->path)
            return false;
        to->file = fopen(to->path, "we");
        if (!to->file)
            return gv_file_fail(to->path, &self->failure);
    }
    if (g_strcmp0(to->headings, headings->str) != 0) {
        g_free(to->headings);
        to->headings = g_strdup(headings->str);
        (void)fprintf(to->file, "%s\n", headings->str);
    }
    (void)fputs(rows->str, to->file);
    return true;
}

static void write_field(probe_tables *self, const gv_frame_info *frame, const gv_probe_readings *readings) {
    g_autoptr(GString) start = g_string_new(nullptr);
    gv_csv_append_text(start, frame->name);
    g_string_append_printf(start, ",%" G_GINT64_FORMAT, frame->replay ? frame->replay->seq : frame->seq);
    gv_csv_append_number(start, "%.9f", gv_stopwatch_read(&self->stopwatch, frame));

    g_autoptr(GString) headings = g_string_new(GV_PROBES_HEADER);
    g_autoptr(GString) rows = g_string_new(start->str);
    for (size_t probe = 0; probe < readings->probes; probe++)
        append_probe(readings, probe, headings, rows);
    if (!write_rows(self, &self->history, headings, g_string_append_c(rows, '\n')) || readings->lines == 0)
        return;

    g_string_printf(headings, GV_PROBES_HEADER ",probe,x_px,y_px,distance_%s", readings->distance_unit);
    for (size_t i = 0; i < readings->quantities; i++)
        gv_csv_append_heading(headings, "", readings->quantity_names[i], readings->units[i]);
    g_string_truncate(rows, 0);
    for (size_t probe = 0, line = 0; probe < readings->probes; probe++)
        if (g_str_equal(readings->kinds[probe], "line"))
            append_profile(readings, start->str, readings->names[probe], line++, rows);
    write_rows(self, &self->profiles, headings, rows);
}

static bool wants(void *, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_FIELD || topic == GV_TOPIC_REFERENCE;
}

static void take(void *data, const gv_message *message) {
    probe_tables *self = data;
    gv_probe_readings readings;
    if (message->topic == GV_TOPIC_REFERENCE)
        gv_stopwatch_reference(&self->stopwatch, message->frame);
    else if (!self->failure && gv_probe_readings_of(message->arrays, message->attributes, &readings))
        write_field(self, message->frame, &readings);
}

static bool flush(void *data, GError **error) {
    probe_tables *self = data;
    const table *both[] = {&self->history, &self->profiles};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        if (both[i]->file && !self->failure && (fflush(both[i]->file) != 0 || ferror(both[i]->file)))
            gv_file_fail(both[i]->path, &self->failure);
    return gv_export_check(self->failure, error);
}

static void close_table(table *self) {
    g_clear_pointer(&self->file, fclose);
    g_free(self->path);
    g_free(self->headings);
}

static void free_tables(void *data) {
    probe_tables *self = data;
    close_table(&self->history);
    close_table(&self->profiles);
    g_clear_error(&self->failure);
    g_free(self->folder);
    g_free(self);
}

gv_sink gv_probe_tables_new(const char *folder) {
    static const gv_sink_ops ops = {
        .name = "probes", .wants = wants, .take = take, .flush = flush, .free = free_tables};
    probe_tables *self = g_new(probe_tables, 1);
    *self = (probe_tables){g_strdup(folder), .history.kind = GV_OUTPUT_PROBES,
                           .profiles.kind = GV_OUTPUT_PROFILES};
    return (gv_sink){&ops, self};
}
