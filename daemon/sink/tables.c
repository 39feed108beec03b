#include "sink/tables.h"

#include "base/array_values.h"
#include "base/whole_file.h"
#include "sink/columns.h"
#include "sink/scribes.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define NOTES_NAME "analysis.json"
#define TRANSFORMS_NAME "transforms.csv"
#define TRANSFORMS_HEADER "seq,a11,a12,shift_x_px,a21,a22,shift_y_px"

typedef struct {
    char *folder;
    gv_scribes *scribes;
    cJSON *notes;
    bool notes_due;
    bool reference_noted; /* the frame lane's; the first reference comes before any field */
    FILE *transforms;
    GError *error;
    void (*on_failure)(void *data, const char *message);
    void *failure_data;
} tables;

static cJSON *describe_conventions(void) {
    static const char *const lines[][2] = {
        {"axes", "x to the right and y downwards, with (0, 0) at the centre of the top-left pixel"},
        {"displacement", "the total since the reference"},
        {"strain", "dimensionless, tension positive; exy is the tensor component"},
        {"missing", "nan; the status column gives the reason"},
    };
    cJSON *conventions = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        cJSON_AddStringToObject(conventions, lines[i][0], lines[i][1]);
    return conventions;
}

static void configure(void *data, const gv_outline *outline) {
    tables *self = data;
    g_autofree char *members = g_strconcat("{\"version\":1", outline->field_members, "}", nullptr);
    cJSON *notes = cJSON_Parse(members);
    cJSON_AddStringToObject(notes, "program", "gpuvisiond " GV_VERSION);
    cJSON_AddStringToObject(notes, "backend", outline->backend);
    cJSON_AddStringToObject(notes, "device", outline->device);
    cJSON_AddNumberToObject(notes, "generation", (double)outline->generation);
    if (outline->layout) {
        gv_json_put(notes, "image.width", cJSON_CreateNumber(outline->layout->width));
        gv_json_put(notes, "image.height", cJSON_CreateNumber(outline->layout->height));
    }
    cJSON_AddItemToObject(notes, "settings", gv_settings_to_json(outline->settings));
    if (!self->notes) {
        self->notes = notes;
        cJSON_AddItemToObject(notes, "conventions", describe_conventions());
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
    g_autofree char *path = g_build_filename(self->folder, NOTES_NAME, nullptr);
    bool due = self->notes_due;
    self->notes_due = false;
    return !due || gv_file_replace(path, print_notes, self->notes, &self->error);
}

static bool write_sheet(tables *self, gv_sheet *sheet, const char *subfolder, const gv_frame_info *frame) {
    if (!sheet)
        return true;
    g_autofree char *folder = g_build_filename(self->folder, subfolder, nullptr);
    g_autofree char *path = *frame->name ? g_strdup_printf("%s/%s.csv", folder, frame->name)
                                         : g_strdup_printf("%s/frame_%06" PRId64 ".csv", folder, frame->seq);
    if (*subfolder)
        g_mkdir_with_parents(folder, 0777);
    return gv_scribes_write(self->scribes, sheet, path, &self->error);
}

static bool write_transform(tables *self, const gv_message *message) {
    if (!self->transforms) {
        g_autofree char *path = g_build_filename(self->folder, TRANSFORMS_NAME, nullptr);
        self->transforms = fopen(path, "wxe");
        if (!self->transforms)
            return gv_file_fail(path, &self->error);
        (void)fputs(TRANSFORMS_HEADER "\n", self->transforms);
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
    if (!self->scribes)
        self->scribes = gv_scribes_new(&self->error);
    if (!self->scribes || !write_notes(self))
        return false;
    if (message->topic == GV_TOPIC_MATCHES)
        return write_sheet(self, gv_columns_of_matches(message), "matches", message->frame) &&
               write_transform(self, message);
    return write_sheet(self, gv_columns_of_points(message), "", message->frame) &&
           write_sheet(self, gv_columns_of_sectors(message), "sectors", message->frame);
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
    if (self->scribes)
        gv_scribes_finish(self->scribes, self->error ? nullptr : &self->error);
    if (!self->error && self->transforms && (fflush(self->transforms) != 0 || ferror(self->transforms)))
        gv_file_fail(TRANSFORMS_NAME, &self->error);
    if (!self->error && write_notes(self))
        return true;
    g_propagate_error(error, g_error_copy(self->error));
    return false;
}

static void free_tables(void *data) {
    tables *self = data;
    gv_scribes_free(self->scribes);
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

static bool begins_with(const char *path, const char *header) {
    char start[64];
    FILE *stream = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : nullptr;
    if (!stream)
        return false;
    bool same = fread(start, strlen(header), 1, stream) == 1 && memcmp(start, header, strlen(header)) == 0;
    (void)fclose(stream);
    return same;
}

static GPtrArray *find_earlier_run(const char *folder) {
    static const struct {
        const char *subfolder, *ending, *header;
    } kinds[] = {
        {"", ".csv", GV_POINTS_HEADER},
        {"sectors", ".csv", GV_SECTORS_HEADER},
        {"matches", ".csv", GV_MATCHES_HEADER},
        {"", TRANSFORMS_NAME, TRANSFORMS_HEADER},
    };
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *place = g_build_filename(folder, kinds[i].subfolder, nullptr);
        g_autoptr(GDir) listing = g_dir_open(place, 0, nullptr);
        for (const char *name = listing ? g_dir_read_name(listing) : nullptr; name;
             name = g_dir_read_name(listing)) {
            g_autofree char *path = g_build_filename(place, name, nullptr);
            if (g_str_has_suffix(name, kinds[i].ending) && begins_with(path, kinds[i].header))
                g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    g_autofree char *notes = g_build_filename(folder, NOTES_NAME, nullptr);
    if (access(notes, F_OK) == 0)
        g_ptr_array_add(paths, g_steal_pointer(&notes));
    return paths;
}

bool gv_tables_exist(const char *folder) {
    g_autoptr(GPtrArray) paths = find_earlier_run(folder);
    return paths->len > 0;
}

bool gv_tables_remove(const char *folder, GError **error) {
    g_autoptr(GPtrArray) paths = find_earlier_run(folder);
    for (unsigned i = 0; i < paths->len; i++)
        if (unlink(paths->pdata[i]) != 0)
            return gv_file_fail(paths->pdata[i], error);
    return true;
}
