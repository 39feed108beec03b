#include "sink/record/shape.h"

#include "sink/channels/channels.h"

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

static void add_result_columns(gv_array_list *columns, const gv_result *result) {
    for (int i = 0; i < result->arrays.count; i++)
        if (!(result->derived >> i & 1))
            add_column(columns, result->arrays.items[i]);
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
    return (gv_array){.dtype = layout->dtype,
                      .rank = planes ? 3 : 2,
                      .shape = {layout->height, layout->width, planes ? 3 : 0}};
}

static cJSON *shape_images(gv_recording_shape *shape, gv_table_id table, const gv_image_layout *layout) {
    static const char *const colours[] = GV_COLOUR_NAMES;
    for (int view = 0; view < gv_layout_views(layout); view++) {
        gv_array column = image_column(layout);
        column.name = gv_image_column_name(view);
        add_column(&shape->columns[table], column);
    }
    add_stamp(&shape->columns[table]);
    cJSON *attributes = shape->attributes[table] = cJSON_CreateObject();
    cJSON_AddNumberToObject(attributes, "bits", layout->bits);
    cJSON_AddStringToObject(attributes, "colour", colours[layout->colour]);
    return attributes;
}

static void shape_field(gv_recording_shape *shape, const gv_result *result) {
    const gv_field *field = result->field;
    gv_array_list *columns = &shape->columns[GV_TABLE_FIELD];
    add_result_columns(columns, result);
    add_stamp(columns);
    cJSON *attributes = shape->attributes[GV_TABLE_FIELD] = cJSON_CreateObject();
    cJSON_AddNumberToObject(attributes, "x0", field->grid.x0);
    cJSON_AddNumberToObject(attributes, "y0", field->grid.y0);
    cJSON_AddNumberToObject(attributes, "step", field->grid.step);
}

static void shape_gauges(gv_recording_shape *shape, const gv_overview *overview) {
    add_result_columns(&shape->columns[GV_TABLE_GAUGES], overview->results[GV_STAGE_GAUGES]);
    add_stamp(&shape->columns[GV_TABLE_GAUGES]);
    cJSON *attributes = shape->attributes[GV_TABLE_GAUGES] = cJSON_CreateObject();
    cJSON_AddItemToObject(attributes, "names", gv_list_members(overview->settings, "gauges", "name"));
}

/* Its attributes change with every frame, so they are columns too. */
static void shape_matches(gv_recording_shape *shape, const gv_result *result) {
    gv_array_list *columns = &shape->columns[GV_TABLE_MATCHES];
    add_result_columns(columns, result);
    for (int i = 0; i < result->attributes.count; i++) {
        const gv_attribute *attribute = &result->attributes.items[i];
        bool whole = attribute->type <= GV_ATTRIBUTE_INT;
        add_column(columns, (gv_array){.name = attribute->name, .dtype = whole ? GV_I64 : GV_F64});
    }
    add_stamp(columns);
}

static void shape_channels(gv_recording_shape *shape, const gv_overview *overview) {
    gv_array_list arrays = {};
    gv_channels_describe(overview, &arrays);
    if (arrays.count == 0)
        return;
    add_columns(&shape->columns[GV_TABLE_CHANNELS], &arrays);
    add_stamp(&shape->columns[GV_TABLE_CHANNELS]);
    cJSON *attributes = shape->attributes[GV_TABLE_CHANNELS] = cJSON_CreateObject();
    cJSON_AddItemToObject(attributes, "names", gv_list_members(overview->settings, "load.channels", "name"));
    cJSON_AddItemToObject(attributes, "units", gv_list_members(overview->settings, "load.channels", "unit"));
    add_column(&shape->columns[GV_TABLE_SAMPLES], (gv_array){.name = "channel", .dtype = GV_I64});
    add_column(&shape->columns[GV_TABLE_SAMPLES], (gv_array){.name = "value", .dtype = GV_F64});
}

gv_recording_shape *gv_shape_of(const gv_overview *overview, const gv_record_options *options) {
    gv_recording_shape *shape = g_new0(gv_recording_shape, 1);
    const gv_image_layout *layout = overview->layout;
    shape->lineage = options->lineage;
    if (layout) {
        if (options->frames)
            cJSON_AddNumberToObject(shape_images(shape, GV_TABLE_FRAMES, layout), "every", options->every);
        gv_image_layout mask = gv_layout_mono(layout->width, layout->height, GV_U8);
        cJSON *references = shape_images(shape, GV_TABLE_REFERENCE, layout);
        const cJSON *rig = gv_settings_json(overview->settings, "stereo.rig");
        if (cJSON_IsObject(rig))
            cJSON_AddItemToObject(references, "rig", cJSON_Duplicate(rig, true));
        shape_images(shape, GV_TABLE_MASKS, &mask);
    }
    if (overview->results[GV_STAGE_FIELD])
        shape_field(shape, overview->results[GV_STAGE_FIELD]);
    if (overview->results[GV_STAGE_MATCHES])
        shape_matches(shape, overview->results[GV_STAGE_MATCHES]);
    if (overview->results[GV_STAGE_GAUGES])
        shape_gauges(shape, overview);
    shape_channels(shape, overview);
    return shape;
}

static void pack_cell(const gv_array *column, const gv_message *message, uint8_t *to) {
    /* A field is kept as it was measured, whatever the user's axes. */
    const gv_array *array = message->measured ? gv_array_list_find(message->measured, column->name) : nullptr;
    array = array ? array : gv_array_list_find(message->arrays, column->name);
    const gv_attribute *attribute = !array && column->rank == 0 && message->attributes
                                        ? gv_attributes_find(message->attributes, column->name)
                                        : nullptr;
    size_t bytes = gv_array_bytes(column), given = attribute ? bytes : 0;
    if (array && gv_array_bytes(array) <= bytes)
        given = gv_array_bytes(array);
    if (given)
        memcpy(to, attribute ? (const void *)&attribute->integer : array->data, given);
    /* All bits set is a NaN, and no valid status. */
    memset(to + given, array && column->dtype < GV_F16 ? 0 : 0xFF, bytes - given);
}

void gv_shape_pack(const gv_array_list *columns, const gv_message *message, uint8_t *to) {
    for (int i = 0; i < columns->count - GV_STAMP_COLUMNS; i++) {
        pack_cell(&columns->items[i], message, to);
        to += gv_array_bytes(&columns->items[i]);
    }
    gv_shape_pack_stamp(message->frame, to);
}

bool gv_shape_holds(const gv_array_list *columns, const gv_image_layout *layout) {
    gv_array image = image_column(layout);
    return columns->count == gv_layout_views(layout) + GV_STAMP_COLUMNS &&
           columns->items[0].dtype == image.dtype &&
           memcmp(columns->items[0].shape, image.shape, sizeof image.shape) == 0;
}
