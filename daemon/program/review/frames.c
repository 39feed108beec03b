/* One frame of a review as the page wants it: the image and the field reduced as previews are, and the
 * readings. Only that frame's rows are read. */
#include "program/review/review.h"

#include "base/image_array.h"
#include "compute/frame.h"
#include "engine/message.h"
#include "report/results.h"
#include "schema/quantities.h"
#include "sink/preview/reduce.h"

enum { LARGEST_SIZE = 2048 };

/* Images are analysed in one run, in which each has its place in the list for its seq. */
static bool key_of(const gv_review *self, int64_t frame, gv_row_key *key, GError **error) {
    if (self->originals->recording)
        return gv_table_key(gv_recording_table(self->originals->recording, self->timeline), frame, key,
                            error);
    const gv_recording *results = self->results ? self->results->stored.recording : nullptr;
    bool known = !results || gv_table_key(gv_recording_table(results, GV_TABLE_REFERENCE), 0, key, error);
    *key = (gv_row_key){results && known ? key->run : 0, frame, 0};
    return known;
}

bool gv_review_frame_of(const gv_review *self, gv_row_key key, int64_t *frame, GError **error) {
    *frame = key.seq;
    return !self->originals->recording ||
           gv_results_latest(self->originals->recording, self->timeline, key, frame, error);
}

bool gv_review_row(const gv_review *self, int64_t frame, gv_table_id table, int64_t *row, GError **error) {
    gv_row_key key = {}, own = {};
    *row = -1;
    if (!self->results)
        return true;
    const gv_recording *results = self->results->stored.recording;
    if (!key_of(self, frame, &key, error) || !gv_results_latest(results, table, key, row, error) ||
        (*row >= 0 && !gv_table_key(gv_recording_table(results, table), *row, &own, error)))
        return false;
    /* Only a live field passes over frames. Any other result that is missing must not seem to be there. */
    bool trails = table == GV_TABLE_FIELD && self->originals->recording;
    *row = own.run == key.run && (trails || own.seq == key.seq) ? *row : -1;
    return true;
}

static bool load_image(gv_review *self, int64_t frame, gv_row_key key, GError **error) {
    if (frame == self->image_frame)
        return true;
    g_clear_pointer(&self->image.data, g_free);
    self->image_is_own = true;
    bool read = self->originals->recording ? gv_frame_image(self->originals->recording, nullptr, key,
                                                            &self->image, &self->image_is_own, error)
                                           : gv_originals_read(self->originals, frame, &self->image, error);
    self->image_frame = read ? frame : -1;
    self->image.data = read ? self->image.data : nullptr;
    return read;
}

static void add_message(GPtrArray *parts, const gv_frame_info *frame, const gv_array_list *arrays,
                        const gv_attributes *attributes, const cJSON *json) {
    GString *header = g_string_new(nullptr);
    gv_message_header(&(gv_message){.frame = frame, .arrays = arrays, .attributes = attributes, .json = json},
                      header);
    g_ptr_array_add(parts, g_string_free_to_bytes(header));
    for (int i = 0; arrays && i < arrays->count; i++)
        g_ptr_array_add(parts, g_bytes_new(arrays->items[i].data, gv_array_bytes(&arrays->items[i])));
}

typedef struct {
    gv_review *review;
    int64_t frame;
    gv_frame_info info;
    gv_rectangle crop;
    int size;
    gv_reduced reduced;
    GPtrArray *parts;
} showing;

static void add_image(showing *self) {
    const gv_image *image = &self->review->image;
    const gv_image_layout *layout = &image->layout;
    int samples = gv_layout_samples(layout);
    gv_array pixels = {
        "image",    "", layout->dtype, samples > 1 ? 3 : 2, {layout->height, layout->width, samples},
        image->data};
    double white = gv_frame_shape_of(layout, false).white;
    gv_levels levels =
        gv_levels_measure(&pixels, white, isfinite(white) && (layout->bits || layout->dtype == GV_U8));
    gv_reduce_image(&pixels, &levels, self->crop, self->size, &self->reduced);
    gv_attributes_add_bool(&self->reduced.attributes, "undeformed", !self->review->image_is_own);
    add_message(self->parts, &self->info, &self->reduced.arrays, &self->reduced.attributes, nullptr);
}

static bool add_field(showing *self, cJSON *readings, GError **error) {
    int64_t row = -1;
    if (!gv_review_row(self->review, self->frame, GV_TABLE_FIELD, &row, error))
        return false;
    gv_fields *fields = row >= 0 ? self->review->results->test->fields : nullptr;
    if (!fields || gv_fields_count(fields) == 0)
        return true;
    const gv_stored_field *field = gv_fields_read(fields, row, error);
    if (!field)
        return false;
    gv_frame_info info = self->info;
    info.seq = field->key.seq;
    g_autofree const char **names = gv_quantity_names(GV_STAGE_FIELD, GV_IN_PREVIEW | GV_IN_MENU);
    gv_array_list chosen = {};
    for (const char **name = names; *name; name++)
        if (gv_array_list_find(&field->result.arrays, *name))
            gv_array_list_add(&chosen, *gv_array_list_find(&field->result.arrays, *name));
    gv_reduce_field(&chosen, &field->field.grid, self->crop, &self->reduced);
    gv_attributes_add_bool(&self->reduced.attributes, "undeformed", !self->review->image_is_own);
    add_message(self->parts, &info, &self->reduced.arrays, &self->reduced.attributes, nullptr);

    const gv_array *status = gv_array_list_find(&chosen, "status");
    size_t points = gv_array_elements(status), ok = 0;
    for (size_t i = 0; i < points; i++)
        ok += ((const uint8_t *)status->data)[i] == GV_STATUS_OK;
    cJSON_AddNumberToObject(readings, "points", (double)points);
    cJSON_AddNumberToObject(readings, "points_ok", (double)ok);
    if (info.seq == self->info.seq)
        cJSON_AddNumberToObject(readings, "time_s", field->seconds);

    gv_attributes attributes = field->result.attributes;
    gv_attributes_add_text(&attributes, "part", "probes");
    gv_probe_arrays(&field->result.arrays, &chosen);
    if (chosen.count > 0)
        add_message(self->parts, &info, &chosen, &attributes, nullptr);
    return true;
}

static cJSON *list_curves(cJSON *readings, const char *topic, const GArray *curves, const char *member,
                          int64_t row) {
    cJSON *object = cJSON_AddObjectToObject(readings, topic);
    cJSON *names = cJSON_AddArrayToObject(object, "names"), *units = cJSON_AddArrayToObject(object, "units");
    cJSON *values = cJSON_AddArrayToObject(object, member);
    for (int i = 0; i < (int)curves->len; i++) {
        cJSON_AddItemToArray(names, cJSON_CreateString(gv_curve_at(curves, i)->name));
        cJSON_AddItemToArray(units, cJSON_CreateString(gv_curve_at(curves, i)->unit));
        cJSON_AddItemToArray(values, cJSON_CreateNumber(gv_curve_at(curves, i)->values[row]));
    }
    return object;
}

/* In the form of the live page's journal. */
static bool add_readings(const showing *self, cJSON *readings, GError **error) {
    const gv_evaluation *test = self->review->results ? self->review->results->test : nullptr;
    int64_t row = -1;
    if (test && !gv_review_row(self->review, self->frame, test->curves->lead, &row, error))
        return false;
    if (row < 0)
        return true;
    const gv_curves *curves = test->curves;
    if (gv_timing_known(&test->timing))
        gv_json_put(readings, "time_s", cJSON_CreateNumber(curves->time[row]));
    cJSON_AddItemToObject(list_curves(readings, "channels", curves->channels, "values", row), "stress",
                          cJSON_CreateFloatArray(&curves->stress[row], 1));
    cJSON *status =
        cJSON_AddArrayToObject(list_curves(readings, "gauges", curves->gauges, "strain", row), "status");
    for (int i = 0; i < (int)curves->gauges->len; i++)
        cJSON_AddItemToArray(status, cJSON_CreateNumber(isnan(gv_curve_at(curves->gauges, i)->values[row])
                                                            ? GV_STATUS_NOT_CONVERGED
                                                            : GV_STATUS_OK));
    return true;
}

static bool name_frame(showing *self, gv_row_key key, GError **error) {
    const gv_originals *originals = self->review->originals;
    g_autofree char *name = nullptr;
    if (originals->playlist)
        gv_playlist_name(originals->playlist, self->frame, self->info.name);
    else if (!gv_recording_name(originals->recording, key, &name, error))
        return false;
    if (name)
        g_strlcpy(self->info.name, name, sizeof self->info.name);
    self->info.seq = key.seq;
    return true;
}

bool gv_review_frame(gv_review *self, const cJSON *request, GPtrArray *parts, GError **error) {
    double frame = gv_json_number(request, "frame", -1), view[5];
    bool fits =
        frame >= 0 && frame < (double)self->frames && gv_json_numbers(gv_json_at(request, "view"), 5, view);
    for (int i = 0; fits && i < 5; i++)
        fits = view[i] >= (i < 2 ? 0 : 1) && view[i] <= GV_IMAGE_MAX_SIDE;
    if (!fits)
        return gv_fail(error, GV_ERROR_INVALID, "there is no such frame or view");
    g_autoptr(GByteArray) room = g_byte_array_new();
    g_autoptr(cJSON) readings = cJSON_CreateObject();
    cJSON_AddStringToObject(readings, "part", "readings");
    showing show = {self,
                    (int64_t)frame,
                    {.source = "files", .generation = self->generation},
                    {(int)view[0], (int)view[1], (int)view[2], (int)view[3]},
                    MIN((int)view[4], LARGEST_SIZE),
                    {.bytes = room},
                    parts};
    gv_row_key key = {};
    if (!key_of(self, show.frame, &key, error) || !name_frame(&show, key, error) ||
        !load_image(self, show.frame, key, error))
        return false;
    add_image(&show);
    if (!add_field(&show, readings, error) || !add_readings(&show, readings, error))
        return false;
    add_message(parts, &show.info, nullptr, nullptr, readings);
    return true;
}
