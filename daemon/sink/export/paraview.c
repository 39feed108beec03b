/* Fields as a time series for ParaView: a VTK structured grid a frame, and a collection that lists them. */
#include "sink/export/export.h"

#include "base/array_values.h"
#include "base/whole_file.h"
#include "pipeline/field_values.h"
#include "schema/evaluation.h"
#include "schema/scale.h"
#include "sink/export/stopwatch.h"

#include <math.h>

enum { HIDDEN_POINT = 2 }; /* vtkDataSetAttributes::HIDDENPOINT */

typedef struct {
    char *folder, *axes;
    double mm_per_px;
    gv_stopwatch stopwatch;
    bool timed; /* the first field has a time; else frames are counted */
    double last_step;
    GString *entries;
    GError *failure;
} paraview;

typedef struct {
    const gv_grid *grid;
    const char *unit, *axes;
    gv_array_list data; /* the points come last */
} grid_file;

static const char *vtk_type(gv_dtype dtype) {
    static const char *const names[GV_DTYPE_COUNT] = {"UInt8",  "Int8",    "UInt16", "Int16",
                                                      "UInt32", "Int32",   "UInt64", "Int64",
                                                      nullptr,  "Float32", "Float64"};
    return names[dtype];
}

static void declare_array(FILE *file, const gv_array *array, uint64_t *offset) {
    g_autofree char *suffix = g_strconcat("_", array->unit, nullptr);
    bool add_unit = *array->unit && !g_str_has_suffix(array->name, suffix);
    g_autofree char *name = g_markup_printf_escaped("%s%s", array->name, add_unit ? suffix : "");
    fprintf(file,
            "<DataArray type=\"%s\" Name=\"%s\" NumberOfComponents=\"%d\" format=\"appended\" "
            "offset=\"%" G_GUINT64_FORMAT "\"/>\n",
            vtk_type(array->dtype), name, array->rank == 3 ? 3 : 1, *offset);
    *offset += sizeof(uint64_t) + gv_array_bytes(array);
}

static bool write_grid(FILE *file, const void *subject, GError **) {
    const grid_file *content = subject;
    const gv_array_list *data = &content->data;
    g_autofree char *extent =
        g_strdup_printf("0 %d 0 %d 0 0", content->grid->columns - 1, content->grid->rows - 1);
    fprintf(
        file,
        "<?xml version=\"1.0\"?>\n<!-- Points are deformed positions in %s: %s. In the "
        "image " GV_AXES_CONVENTION ". -->\n"
        "<VTKFile type=\"StructuredGrid\" version=\"1.0\" byte_order=\"LittleEndian\" "
        "header_type=\"UInt64\">\n"
        "<StructuredGrid WholeExtent=\"%s\">\n<Piece Extent=\"%s\">\n<PointData Vectors=\"displacement\">\n",
        content->unit, content->axes, extent, extent);
    uint64_t offset = 0;
    for (int i = 0; i < data->count - 1; i++)
        declare_array(file, &data->items[i], &offset);
    fputs("</PointData>\n<Points>\n", file);
    declare_array(file, &data->items[data->count - 1], &offset);
    fputs("</Points>\n</Piece>\n</StructuredGrid>\n<AppendedData encoding=\"raw\">_", file);
    for (int i = 0; i < data->count; i++) {
        uint64_t bytes = gv_array_bytes(&data->items[i]);
        fwrite(&bytes, sizeof bytes, 1, file);
        fwrite(data->items[i].data, 1, bytes, file);
    }
    fputs("\n</AppendedData>\n</VTKFile>\n", file);
    return true;
}

/* A point that was not measured stays where it was in the reference, and is hidden. */
static void place_points(const gv_message *message, double scale, float *positions, uint8_t *ghosts) {
    const gv_grid *grid = &message->field->grid;
    const gv_array *u = gv_array_list_find(message->arrays, "u"),
                   *v = gv_array_list_find(message->arrays, "v");
    bool scaled = gv_array_list_find(message->arrays, "x_mm");
    const gv_array *x = gv_array_list_find(message->arrays, scaled ? "x_mm" : "axes_x");
    const gv_array *y = gv_array_list_find(message->arrays, scaled ? "y_mm" : "axes_y");
    size_t point = 0;
    for (int row = 0; row < grid->rows; row++) {
        for (int column = 0; column < grid->columns; column++, point++) {
            double du = gv_array_value(u, point) * scale, dv = gv_array_value(v, point) * scale;
            bool measured = isfinite(du) && isfinite(dv);
            double from_x = x ? gv_array_value(x, point) : grid->x0 + column * grid->step;
            double from_y = y ? gv_array_value(y, point) : grid->y0 + row * grid->step;
            positions[3 * point] = (float)(from_x + (measured ? du : 0));
            positions[3 * point + 1] = (float)(from_y + (measured ? dv : 0));
            ghosts[point] = measured ? 0 : HIDDEN_POINT;
        }
    }
}

/* The same for stereo, where a point without a shape lies at the origin. */
static void place_in_space(const gv_message *message, float *positions, uint8_t *ghosts) {
    static const char *const names[3][2] = {{"x_mm", "u_mm"}, {"y_mm", "v_mm"}, {"z_mm", "w_mm"}};
    for (int axis = 0; axis < 3; axis++) {
        const gv_array *places = gv_array_list_find(message->arrays, names[axis][0]);
        const float *from = places->data, *by = gv_array_list_find(message->arrays, names[axis][1])->data;
        for (size_t point = 0, count = gv_array_elements(places); point < count; point++) {
            positions[3 * point + axis] =
                (isnan(from[point]) ? 0 : from[point]) + (isnan(by[point]) ? 0 : by[point]);
            ghosts[point] = isnan(by[point]) ? HIDDEN_POINT : 0;
        }
    }
}

/* In the unit of the points, and zero where one is hidden, so that ParaView's filters can take it. */
static float *gather_displacement(const gv_message *message, bool scaled, const uint8_t *ghosts,
                                  size_t count) {
    const char *const *names = scaled ? GV_CHOICES("u_mm", "v_mm", "w_mm") : GV_CHOICES("u", "v");
    float *vectors = g_new0(float, 3 * count);
    for (int axis = 0; names[axis]; axis++) {
        const float *values = gv_floats_named(message->arrays, names[axis]);
        for (size_t point = 0; values && point < count; point++)
            vectors[3 * point + axis] = ghosts[point] ? 0 : values[point];
    }
    return vectors;
}

static bool write_frame(const paraview *self, const gv_message *message, GError **error) {
    const gv_grid *grid = &message->field->grid;
    size_t rows = grid->rows, columns = grid->columns;
    bool stereo = gv_array_list_find(message->arrays, "z_mm"), scaled = stereo || !isnan(self->mm_per_px);
    g_autofree float *positions = g_new0(float, 3 * rows * columns);
    g_autofree uint8_t *ghosts = g_malloc0(rows * columns);
    if (stereo)
        place_in_space(message, positions, ghosts);
    else
        place_points(message, scaled ? self->mm_per_px : 1, positions, ghosts);

    g_autofree float *vectors = gather_displacement(message, scaled, ghosts, rows * columns);
    grid_file content = {grid, scaled ? "mm" : "pixels", self->axes, {0}};
    gv_array_list_add(&content.data, (gv_array){"displacement", "", GV_F32, 3, {rows, columns, 3}, vectors});
    for (const gv_array *array = message->arrays->items;
         array < message->arrays->items + message->arrays->count; array++)
        if (gv_array_is_of_points(array) && vtk_type(array->dtype))
            gv_array_list_add(&content.data, *array);
    gv_array_list_add(&content.data, (gv_array){"vtkGhostType", "", GV_U8, 2, {rows, columns}, ghosts});
    gv_array_list_add(&content.data, (gv_array){"Points", "", GV_F32, 3, {rows, columns, 3}, positions});
    g_autofree char *path = gv_output_claim(self->folder, GV_OUTPUT_GRID, message->frame->name, error);
    return path && gv_file_replace(path, write_grid, &content, error);
}

static void list_frame(paraview *self, const gv_frame_info *frame) {
    double seconds = gv_stopwatch_read(&self->stopwatch, frame);
    if (self->entries->len == 0)
        self->timed = !isnan(seconds);
    double step = self->timed ? seconds : (double)frame->seq;
    /* ParaView would merge frames of one time, and reorder those of a clock that was set back. */
    self->last_step = self->entries->len == 0 || step > self->last_step ? step : self->last_step + 1e-6;
    char time[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *entry =
        g_markup_printf_escaped("<DataSet timestep=\"%s\" file=\"vtk/%s.vts\"/>\n",
                                g_ascii_formatd(time, sizeof time, "%.15g", self->last_step), frame->name);
    g_string_append(self->entries, entry);
}

static bool wants(void *, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_FIELD || topic == GV_TOPIC_REFERENCE;
}

static void take(void *data, const gv_message *message) {
    paraview *self = data;
    if (message->topic == GV_TOPIC_REFERENCE)
        gv_stopwatch_reference(&self->stopwatch, message->frame);
    else if (gv_export_takes_field(message) && !self->failure && write_frame(self, message, &self->failure))
        list_frame(self, message->frame);
}

static void configure(void *data, const gv_overview *overview) {
    paraview *self = data;
    self->mm_per_px = gv_scale_of(overview->settings);
    g_free(self->axes);
    self->axes = gv_axes_describe(overview->settings);
}

static bool write_collection(FILE *file, const void *subject, GError **) {
    const paraview *self = subject;
    fprintf(file,
            "<?xml version=\"1.0\"?>\n<!-- Time is in %s; in the image " GV_AXES_CONVENTION ". -->\n"
            "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n%s</Collection>\n</VTKFile>\n",
            self->timed ? "seconds" : "frames", self->entries->str);
    return true;
}

static bool flush(void *data, GError **error) {
    paraview *self = data;
    if (self->failure || self->entries->len == 0)
        return gv_export_check(self->failure, error);
    g_autofree char *path = gv_output_claim(self->folder, GV_OUTPUT_COLLECTION, nullptr, error);
    return path && gv_file_replace(path, write_collection, self, error);
}

static void free_paraview(void *data) {
    paraview *self = data;
    g_clear_error(&self->failure);
    g_string_free(self->entries, true);
    g_free(self->axes);
    g_free(self->folder);
    g_free(self);
}

gv_sink gv_paraview_new(const char *folder) {
    static const gv_sink_ops ops = {.name = "paraview",
                                    .wants = wants,
                                    .take = take,
                                    .configure = configure,
                                    .flush = flush,
                                    .free = free_paraview};
    paraview *self = g_new0(paraview, 1);
    self->folder = g_strdup(folder);
    self->entries = g_string_new(nullptr);
    return (gv_sink){&ops, self};
}
