/* The time series of gauges and channels as one CSV table, a row a frame. */
#include "sink/export/export.h"

#include "base/array_values.h"
#include "base/whole_file.h"
#include "schema/lab.h"
#include "sink/export/csv_text.h"
#include "sink/export/stopwatch.h"
#include "source/replay_hint.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

typedef struct {
    char *folder, *path;
    pthread_mutex_t lock;
    cJSON *gauges, *channels, *units;
    FILE *file;
    GError *failure;
    GString *row; /* waits for its channels; empty if there is none */
    int64_t row_seq;
    gv_stopwatch stopwatch;
} series;

static void append_gauges(const series *self, const gv_array_list *arrays, bool headings, GString *row) {
    size_t gauge = 0;
    for (const cJSON *name = self->gauges->child; name; name = name->next, gauge++) {
        for (const gv_array *array = arrays->items; array < arrays->items + arrays->count; array++) {
            if (array->rank != 1 || gauge >= array->shape[0])
                continue;
            if (headings)
                gv_csv_append_heading(row, name->valuestring, array->name, array->unit);
            else if (strcmp(array->name, "status") == 0)
                g_string_append_printf(row, ",%s", gv_status_name((int)gv_array_value(array, gauge)));
            else
                gv_csv_append_number(row, array->dtype == GV_F32 ? "%.9g" : "%.15g",
                                     gv_array_value(array, gauge));
        }
    }
}

static bool open_table(series *self, const gv_message *first) {
    self->path = gv_output_claim(self->folder, GV_OUTPUT_SERIES, nullptr, &self->failure);
    if (!self->path)
        return false;
    self->file = fopen(self->path, "we");
    if (!self->file)
        return gv_file_fail(self->path, &self->failure);
    g_autoptr(GString) headings = g_string_new(GV_SERIES_HEADER);
    append_gauges(self, first->arrays, true, headings);
    for (const cJSON *name = self->channels->child, *unit = self->units->child; name;
         name = name->next, unit = unit->next)
        gv_csv_append_heading(headings, name->valuestring, "", unit->valuestring);
    fprintf(self->file, "%s%s\n", headings->str, self->channels->child ? ",stress_MPa" : "");
    return true;
}

/* `channels` is NULL if the frame has none. */
static void finish_row(series *self, const gv_array_list *channels) {
    if (self->row->len == 0)
        return;
    const gv_array *values = channels ? gv_array_list_find(channels, "values") : nullptr;
    const gv_array *stress = channels ? gv_array_list_find(channels, "stress") : nullptr;
    size_t count = cJSON_GetArraySize(self->channels);
    for (size_t i = 0; i < count; i++)
        gv_csv_append_number(self->row, "%.15g",
                             values && i < gv_array_elements(values) ? gv_array_value(values, i) : NAN);
    if (count > 0)
        gv_csv_append_number(self->row, "%.15g", stress ? gv_array_value(stress, 0) : NAN);
    fprintf(self->file, "%s\n", self->row->str);
    g_string_truncate(self->row, 0);
}

static void begin_row(series *self, const gv_message *message) {
    const gv_frame_info *frame = message->frame;
    finish_row(self, nullptr);
    self->row_seq = frame->seq;
    gv_csv_append_text(self->row, frame->name);
    g_string_append_printf(self->row, ",%" G_GINT64_FORMAT, frame->replay ? frame->replay->seq : frame->seq);
    gv_csv_append_number(self->row, "%.9f", gv_stopwatch_read(&self->stopwatch, frame));
    g_string_append_printf(self->row, ",%" G_GINT64_FORMAT, frame->time_ns);
    append_gauges(self, message->arrays, false, self->row);
}

static void add_message(series *self, const gv_message *message) {
    bool begins = message->topic == (self->gauges->child ? GV_TOPIC_GAUGES : GV_TOPIC_CHANNELS);
    if (self->failure || (!self->file && (!begins || !open_table(self, message))))
        return;
    if (begins)
        begin_row(self, message);
    if (message->topic == GV_TOPIC_CHANNELS && message->frame->seq == self->row_seq)
        finish_row(self, message->arrays);
}

static bool wants(void *, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_GAUGES || topic == GV_TOPIC_CHANNELS || topic == GV_TOPIC_REFERENCE;
}

static void take(void *data, const gv_message *message) {
    series *self = data;
    pthread_mutex_lock(&self->lock);
    if (message->topic == GV_TOPIC_REFERENCE)
        gv_stopwatch_reference(&self->stopwatch, message->frame);
    else
        add_message(self, message);
    pthread_mutex_unlock(&self->lock);
}

static void configure(void *data, const gv_overview *overview) {
    series *self = data;
    if (self->file)
        return;
    cJSON_Delete(self->gauges);
    cJSON_Delete(self->channels);
    cJSON_Delete(self->units);
    self->gauges = gv_overview_gauges(overview) ? gv_list_members(overview->settings, "gauges", "name")
                                                : cJSON_CreateArray();
    self->channels = gv_list_members(overview->settings, "load.channels", "name");
    self->units = gv_list_members(overview->settings, "load.channels", "unit");
}

static bool flush(void *data, GError **error) {
    series *self = data;
    pthread_mutex_lock(&self->lock);
    if (self->file && !self->failure) {
        finish_row(self, nullptr);
        if (fflush(self->file) != 0 || ferror(self->file))
            gv_file_fail(self->path, &self->failure);
    }
    bool ok = gv_export_check(self->failure, error);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static void free_series(void *data) {
    series *self = data;
    g_clear_pointer(&self->file, fclose);
    g_clear_error(&self->failure);
    g_string_free(self->row, true);
    cJSON_Delete(self->gauges);
    cJSON_Delete(self->channels);
    cJSON_Delete(self->units);
    g_free(self->path);
    g_free(self->folder);
    g_free(self);
}

gv_sink gv_series_new(const char *folder) {
    static const gv_sink_ops ops = {.name = "series",
                                    .wants = wants,
                                    .take = take,
                                    .configure = configure,
                                    .flush = flush,
                                    .free = free_series};
    series *self = g_new(series, 1);
    *self =
        (series){.folder = g_strdup(folder), .lock = PTHREAD_MUTEX_INITIALIZER, .row = g_string_new(nullptr)};
    return (gv_sink){&ops, self};
}
