#include "sink/export/tables.h"

#include "base/array_values.h"
#include "base/whole_file.h"
#include "formats/csv_writer.h"
#include "net/header.h"
#include "schema/evaluation.h"
#include "sink/export/columns.h"
#include "sink/export/output_files.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char *folder;
    gv_csv_writer *csv_writer;
    cJSON *notes;
    bool notes_due;
    bool reference_noted; /* the frame thread's; the first reference comes before any field */
    FILE *transforms;
    GError *error;
    void (*on_failure)(void *data, const char *message);
    void *failure_data;
} tables;

static cJSON *describe_conventions(const gv_settings *settings) {
    static const char *const lines[][2] = {
        {"axes", "x to the right and y downwards, with (0, 0) at the centre of the top-left pixel"},
        {"displacement", "the total since the reference"},
        {"strain", "dimensionless, tension positive; exy is the tensor component"},
        {"missing", "nan; the status column gives the reason"},
    };
    cJSON *conventions = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        cJSON_AddStringToObject(conventions, lines[i][0], lines[i][1]);
    g_autofree char *own = gv_axes_describe(settings);
    g_autofree char *axes =
        g_strconcat(own, "; x_px, y_px, image_u and image_v keep the image's axes", nullptr);
    if (gv_axes_in_use(settings))
        gv_json_put(conventions, "axes", cJSON_CreateString(axes));
    return conventions;
}

static void configure(void *data, const gv_overview *overview) {
    tables *self = data;
    const gv_result *field = overview->results[GV_STAGE_FIELD];
    cJSON *notes = cJSON_CreateObject();
    cJSON_AddNumberToObject(notes, "version", 1);
    if (field)
        gv_header_put_attributes(notes, &field->attributes);
    cJSON_AddStringToObject(notes, "program", "gpuvisiond " GV_VERSION);
    cJSON_AddStringToObject(notes, "backend", overview->backend);
    cJSON_AddStringToObject(notes, "device", overview->device);
    cJSON_AddNumberToObject(notes, "generation", (double)overview->generation);
    if (overview->layout) {
        gv_json_put(notes, "image.width", cJSON_CreateNumber(overview->layout->width));
        gv_json_put(notes, "image.height", cJSON_CreateNumber(overview->layout->height));
    }
    cJSON_AddItemToObject(notes, "settings", gv_settings_to_json(overview->settings));
    if (!self->notes) {
        self->notes = notes;
        cJSON_AddItemToObject(notes, "conventions", describe_conventions(overview->settings));
        cJSON_AddArrayToObject(notes, "changes");
    } else {
        cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(self->notes, "changes"), notes);
    }
    self->notes_due = true;
}

static bool print_notes(FILE *stream, const void *notes, GError **) {
    char *printed = cJSON_Print(notes);
    g_autofree char *text = g_utf8_make_valid(printed, -1);
    (void)fprintf(stream, "%s\n", text);
    cJSON_free(printed);
    return true;
}

static bool write_notes(tables *self) {
    if (!self->notes_due)
        return true;
    self->notes_due = false;
    g_autofree char *path = gv_output_claim(self->folder, GV_OUTPUT_NOTES, nullptr, &self->error);
    return path && gv_file_replace(path, print_notes, self->notes, &self->error);
}

static bool write_csv_table(tables *self, gv_csv_table *csv_table, gv_output_kind kind,
                            const gv_frame_info *frame) {
    if (!csv_table)
        return true;
    g_autofree char *stem =
        *frame->name ? g_strdup(frame->name) : g_strdup_printf("frame_%06" PRId64, frame->seq);
    g_autofree char *path = gv_output_claim(self->folder, kind, stem, &self->error);
    if (!path)
        gv_csv_table_free(csv_table);
    return path && gv_csv_writer_write(self->csv_writer, csv_table, path, &self->error);
}

static bool write_transform(tables *self, const gv_message *message) {
    if (!self->transforms) {
        g_autofree char *path = gv_output_claim(self->folder, GV_OUTPUT_TRANSFORMS, nullptr, &self->error);
        if (!path)
            return false;
        self->transforms = fopen(path, "wxe");
        if (!self->transforms)
            return gv_file_fail(path, &self->error);
        (void)fputs(GV_TRANSFORMS_HEADER "\n", self->transforms);
    }
    const gv_array *transform = gv_array_list_find(message->arrays, "transform");
    (void)fprintf(self->transforms, "%" PRId64, message->frame->seq);
    for (size_t i = 0; i < 6; i++) {
        char number[G_ASCII_DTOSTR_BUF_SIZE] = "nan";
        if (transform)
            g_ascii_formatd(number, sizeof number, "%.10g", gv_array_value(transform, i));
        (void)fprintf(self->transforms, ",%s", number);
    }
    (void)fputc('\n', self->transforms);
    return true;
}

static bool wants(void *, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_FIELD || topic == GV_TOPIC_MATCHES || topic == GV_TOPIC_REFERENCE;
}

static bool write_message(tables *self, const gv_message *message) {
    if (!self->csv_writer)
        self->csv_writer = gv_csv_writer_new(&self->error);
    if (!self->csv_writer || !write_notes(self))
        return false;
    if (message->topic == GV_TOPIC_MATCHES)
        return write_csv_table(self, gv_columns_of_matches(message), GV_OUTPUT_MATCHES, message->frame) &&
               write_transform(self, message);
    return write_csv_table(self, gv_columns_of_points(message), GV_OUTPUT_POINTS, message->frame) &&
           write_csv_table(self, gv_columns_of_sectors(message), GV_OUTPUT_SECTORS, message->frame);
}

static void take(void *data, const gv_message *message) {
    tables *self = data;
    if (message->topic == GV_TOPIC_REFERENCE) {
        if (!self->reference_noted)
            cJSON_AddStringToObject(self->notes, "reference", message->frame->name);
        self->reference_noted = true;
    } else if (!self->error && !write_message(self, message) && self->on_failure) {
        self->on_failure(self->failure_data, self->error->message);
    }
}

static bool flush(void *data, GError **error) {
    tables *self = data;
    if (self->csv_writer)
        gv_csv_writer_finish(self->csv_writer, self->error ? nullptr : &self->error);
    if (!self->error && self->transforms && (fflush(self->transforms) != 0 || ferror(self->transforms)))
        gv_file_fail("transforms.csv", &self->error);
    if (!self->error && write_notes(self))
        return true;
    g_propagate_error(error, g_error_copy(self->error));
    return false;
}

static void free_tables(void *data) {
    tables *self = data;
    gv_csv_writer_free(self->csv_writer);
    if (self->transforms)
        (void)fclose(self->transforms);
    cJSON_Delete(self->notes);
    g_clear_error(&self->error);
    g_free(self->folder);
    g_free(self);
}

gv_sink gv_tables_new(const char *folder) {
    static const gv_sink_ops ops = {.name = "tables",
                                    .wants = wants,
                                    .take = take,
                                    .configure = configure,
                                    .flush = flush,
                                    .free = free_tables};
    tables *self = g_new0(tables, 1);
    self->folder = g_strdup(folder);
    return (gv_sink){&ops, self};
}

void gv_tables_on_failure(gv_sink sink, void (*call)(void *data, const char *message), void *data) {
    tables *self = sink.self;
    self->on_failure = call;
    self->failure_data = data;
}
