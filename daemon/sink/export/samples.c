/* Each field at the places of export.positions, as a CSV table. */
#include "sink/export/export.h"

#include "base/whole_file.h"
#include "lab/positions.h"
#include "pipeline/field_values.h"
#include "schema/evaluation.h"
#include "schema/lab.h"
#include "schema/scale.h"
#include "sink/export/csv_text.h"
#include "stereo/rig_settings.h"

typedef struct {
    char *folder;
    gv_positions *positions;
    gv_axes axes;
    double mm_per_px;
    GError *failure;
} samples;

typedef struct {
    const samples *self;
    const gv_message *field;
} sampling;

/* In pixels of the reference. */
static gv_stencil locate(const samples *self, const gv_grid *grid, size_t index, double xy[2]) {
    const gv_positions *positions = self->positions;
    double size = positions->in_mm ? self->mm_per_px : 1;
    xy[0] = positions->x[index] / size;
    xy[1] = positions->y[index] / size;
    if (positions->in_mm)
        gv_axes_locate(&self->axes, xy);
    return gv_stencil_at(grid, xy[0], xy[1]);
}

static bool write_table(FILE *file, const void *subject, GError **) {
    const sampling *job = subject;
    const gv_positions *positions = job->self->positions;
    gv_array_list probed;
    gv_probed_arrays(job->field->arrays, &probed);
    g_autoptr(GString) row = g_string_new(GV_SAMPLES_HEADER);
    g_string_append(row, positions->in_mm ? ",x_mm,y_mm,measured" : ",measured");
    for (int i = 0; i < probed.count; i++)
        gv_csv_append_heading(row, "", probed.items[i].name, probed.items[i].unit);
    (void)fprintf(file, "%s\n", row->str);
    for (size_t index = 0; index < positions->count; index++) {
        double xy[2];
        gv_stencil stencil = locate(job->self, &job->field->field->grid, index, xy);
        gv_csv_append_text(g_string_truncate(row, 0), positions->names[index]);
        gv_csv_append_number(row, "%.7g", xy[0]);
        gv_csv_append_number(row, "%.7g", xy[1]);
        if (positions->in_mm) {
            gv_csv_append_number(row, "%.15g", positions->x[index]);
            gv_csv_append_number(row, "%.15g", positions->y[index]);
        }
        for (int i = 0; i < probed.count; i++) {
            float value = gv_stencil_read(&stencil, probed.items[i].data);
            if (i == 0)
                g_string_append(row, isnan(value) ? ",0" : ",1");
            gv_csv_append_number(row, "%.7g", value);
        }
        (void)fprintf(file, "%s\n", row->str);
    }
    return true;
}

static gv_positions *read_positions(const gv_settings *settings, GError **error) {
    const char *path = gv_settings_string(settings, "export.positions");
    bool scaled = !isnan(gv_scale_of(settings));
    bool stereo = gv_settings_hold_rig(settings);
    g_autoptr(gv_positions) positions = gv_positions_read(path, scaled || stereo, error);
    if (positions && (scaled || !positions->in_mm))
        return g_steal_pointer(&positions);
    if (positions)
        gv_error_set(error, GV_ERROR_INVALID, "%s is in millimetres, %s", path,
                     stereo ? "but stereo needs pixels of camera 0" : "which needs a scale");
    g_prefix_error(error, "export.positions: ");
    return nullptr;
}

bool gv_samples_check(const gv_settings *settings, GError **error) {
    if (!*gv_settings_string(settings, "export.positions"))
        return true;
    if (!(gv_settings_choices(settings, "export.formats") & GV_EXPORT_ANY_CSV))
        return gv_fail(error, GV_ERROR_INVALID, "export.positions: needs csv or series among export.formats");
    g_autoptr(gv_positions) positions = read_positions(settings, error);
    return positions != nullptr;
}

static void configure(void *data, const gv_overview *overview) {
    samples *self = data;
    self->axes = gv_axes_of(overview->settings);
    self->mm_per_px = gv_scale_of(overview->settings);
    if (!self->positions && !self->failure && *gv_settings_string(overview->settings, "export.positions"))
        self->positions = read_positions(overview->settings, &self->failure);
}

static bool wants(void *data, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_FIELD && ((samples *)data)->positions;
}

static void take(void *data, const gv_message *message) {
    samples *self = data;
    if (self->failure || !self->positions || !gv_export_takes_field(message))
        return;
    g_autofree char *path =
        gv_output_claim(self->folder, GV_OUTPUT_SAMPLES, message->frame->name, &self->failure);
    if (path)
        gv_file_replace(path, write_table, &(sampling){self, message}, &self->failure);
}

static bool flush(void *data, GError **error) {
    return gv_export_check(((samples *)data)->failure, error);
}

static void free_samples(void *data) {
    samples *self = data;
    g_clear_pointer(&self->positions, gv_positions_free);
    g_clear_error(&self->failure);
    g_free(self->folder);
    g_free(self);
}

gv_sink gv_samples_new(const char *folder) {
    static const gv_sink_ops ops = {.name = "samples",
                                    .wants = wants,
                                    .take = take,
                                    .configure = configure,
                                    .flush = flush,
                                    .free = free_samples};
    samples *self = g_new0(samples, 1);
    self->folder = g_strdup(folder);
    return (gv_sink){&ops, self};
}
