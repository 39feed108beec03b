#include "sink/record/shape.h"

#include "sink/load/channels.h"
#include "sink/load/fatigue.h"

#include <string.h>

static void add_column(gv_array_list *columns, gv_array column) {
    column.name = g_intern_string(column.name);
    column.unit = g_intern_string(column.unit ? column.unit : "");
    column.data = nullptr;
    gv_array_list_add(columns, column);
}

static void add_columns(gv_array_list *columns, const gv_array_list *more) {
    for (int i = 0; i < more->count; i++)
        add_column(columns, more->items[i]);
}

static void add_stamp(gv_array_list *columns) {
    add_column(columns, (gv_array){.name = "frame_id", .dtype = GV_I64});
    add_column(columns, (gv_array){.name = "camera_time_ns", .unit = "ns", .dtype = GV_I64});
    add_column(columns, (gv_array){.name = "generation", .dtype = GV_I64});
    add_column(columns, (gv_array){.name = "taken_ns", .unit = "ns", .dtype = GV_I64});
}

void gv_shape_pack_stamp(const gv_frame_info *frame, uint8_t *to) {
    int64_t stamp[GV_STAMP_COLUMNS] = {(int64_t)frame->frame_id, frame->camera_ns, frame->generation,
                                       frame->taken_ns};
    memcpy(to, stamp, sizeof stamp);
}

static gv_array image_column(const gv_image_layout *layout) {
    bool planes = layout->colour == GV_COLOUR_RGB || layout->colour == GV_COLOUR_BGR;
    return (gv_array){.name = "data",
                      .dtype = layout->dtype,
                      .rank = planes ? 3 : 2,
                      .shape = {layout->height, layout->width, planes ? 3 : 0}};
}

static cJSON *shape_images(gv_recording_shape *shape, gv_table_id table, const gv_image_layout *layout) {
    static const char *const colours[] = GV_COLOUR_NAMES;
    add_column(&shape->columns[table], image_column(layout));
    add_stamp(&shape->columns[table]);
    cJSON *attributes = shape->attributes[table] = cJSON_CreateObject();
    cJSON_AddNumberToObject(attributes, "bits", layout->bits);
    cJSON_AddStringToObject(attributes, "colour", colours[layout->colour]);
    return attributes;
}

static void shape_field(gv_recording_shape *shape, const gv_field *field) {
    gv_array_list *columns = &shape->columns[GV_TABLE_FIELD];
    add_columns(columns, &field->points);
    add_columns(columns, &field->sectors);
    add_stamp(columns);
    cJSON *attributes = shape->attributes[GV_TABLE_FIELD] = cJSON_CreateObject();
    cJSON_AddNumberToObject(attributes, "x0", field->grid.x0);
    cJSON_AddNumberToObject(attributes, "y0", field->grid.y0);
    cJSON_AddNumberToObject(attributes, "step", field->grid.step);
}

static void shape_gauges(gv_recording_shape *shape, const gv_outline *outline) {
    gv_array_list arrays = *outline->gauges;
    gv_fatigue_describe(gv_gauge_count(outline), &arrays);
    add_columns(&shape->columns[GV_TABLE_GAUGES], &arrays);
    add_stamp(&shape->columns[GV_TABLE_GAUGES]);
    cJSON *attributes = shape->attributes[GV_TABLE_GAUGES] = cJSON_CreateObject();
    cJSON_AddItemToObject(attributes, "names", gv_list_members(outline->settings, "gauges", "name"));
}

static void shape_channels(gv_recording_shape *shape, const gv_outline *outline) {
    gv_array_list arrays = {};
    gv_channels_describe(outline, &arrays);
    if (arrays.count == 0)
        return;
    add_columns(&shape->columns[GV_TABLE_CHANNELS], &arrays);
    add_stamp(&shape->columns[GV_TABLE_CHANNELS]);
    cJSON *attributes = shape->attributes[GV_TABLE_CHANNELS] = cJSON_CreateObject();
    cJSON_AddItemToObject(attributes, "names", gv_list_members(outline->settings, "load.channels", "name"));
    cJSON_AddItemToObject(attributes, "units", gv_list_members(outline->settings, "load.channels", "unit"));
    add_column(&shape->columns[GV_TABLE_SAMPLES], (gv_array){.name = "channel", .dtype = GV_I64});
    add_column(&shape->columns[GV_TABLE_SAMPLES], (gv_array){.name = "value", .dtype = GV_F64});
}

gv_recording_shape *gv_shape_of(const gv_outline *outline, const gv_record_options *options) {
    gv_recording_shape *shape = g_new0(gv_recording_shape, 1);
    const gv_image_layout *layout = outline->layout;
    shape->lineage = options->lineage;
    if (layout) {
        if (options->frames)
            cJSON_AddNumberToObject(shape_images(shape, GV_TABLE_FRAMES, layout), "every", options->every);
        gv_image_layout mask = gv_layout_mono(layout->width, layout->height, GV_U8);
        shape_images(shape, GV_TABLE_REFERENCE, layout);
        shape_images(shape, GV_TABLE_MASKS, &mask);
    }
    if (outline->field)
        shape_field(shape, outline->field);
    if (outline->gauges)
        shape_gauges(shape, outline);
    shape_channels(shape, outline);
    return shape;
}

size_t gv_shape_row_bytes(const gv_array_list *columns) {
    size_t bytes = 0;
    for (int i = 0; i < columns->count; i++)
        bytes += gv_array_bytes(&columns->items[i]);
    return bytes;
}

void gv_shape_pack(const gv_array_list *columns, const gv_message *message, uint8_t *to) {
    for (int i = 0; i < columns->count - GV_STAMP_COLUMNS; i++) {
        size_t bytes = gv_array_bytes(&columns->items[i]);
        const gv_array *array = gv_array_list_find(message->arrays, columns->items[i].name);
        /* All bits set is a NaN, and no valid status. */
        if (array && gv_array_bytes(array) == bytes)
            memcpy(to, array->data, bytes);
        else
            memset(to, 0xFF, bytes);
        to += bytes;
    }
    gv_shape_pack_stamp(message->frame, to);
}

bool gv_shape_holds(const gv_array_list *columns, const gv_image_layout *layout) {
    gv_array image = image_column(layout);
    return columns->count > 0 && columns->items[0].dtype == image.dtype &&
           memcmp(columns->items[0].shape, image.shape, sizeof image.shape) == 0;
}
