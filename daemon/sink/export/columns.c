#include "sink/export/columns.h"

#include <math.h>
#include <string.h>

#define SECTOR_PREFIX "sector_"

static void add_positions(gv_csv_table *csv_table, const gv_grid *grid) {
    float *x = gv_csv_table_add(csv_table, "x", "px");
    float *y = gv_csv_table_add(csv_table, "y", "px");
    for (int row = 0; row < grid->rows; row++) {
        for (int column = 0; column < grid->columns; column++) {
            *x++ = (float)(grid->x0 + column * grid->step);
            *y++ = (float)(grid->y0 + row * grid->step);
        }
    }
}

static void add_unmeasured(gv_csv_table *csv_table, const char *name) {
    float *values = gv_csv_table_add(csv_table, name, "");
    for (size_t row = 0; row < gv_csv_table_rows(csv_table); row++)
        values[row] = NAN;
}

gv_csv_table *gv_columns_of_points(const gv_message *message) {
    static const char *const always[] = {"u", "v", "zncc", "status", "exx", "eyy", "exy", nullptr};
    const gv_grid *grid = &message->field->grid;
    gv_csv_table *csv_table = gv_csv_table_new((size_t)grid->rows * (size_t)grid->columns);
    add_positions(csv_table, grid);
    for (const char *const *name = always; *name; name++) {
        const gv_array *array = gv_array_list_find(message->arrays, *name);
        if (array)
            gv_csv_table_add_array(csv_table, *name, array, 0);
        else
            add_unmeasured(csv_table, *name);
    }
    for (int i = 0; i < message->arrays->count; i++) {
        const gv_array *array = &message->arrays->items[i];
        if (array->rank == 2 && gv_array_elements(array) == gv_csv_table_rows(csv_table) &&
            !g_str_has_prefix(array->name, SECTOR_PREFIX) && !g_strv_contains(always, array->name))
            gv_csv_table_add_array(csv_table, array->name, array, 0);
    }
    return csv_table;
}

static gv_csv_table *new_numbered_csv_table(const char *name, size_t rows) {
    gv_csv_table *csv_table = gv_csv_table_new(rows);
    float *numbers = gv_csv_table_add(csv_table, name, "");
    for (size_t row = 0; row < rows; row++)
        numbers[row] = (float)row;
    return csv_table;
}

/* One column for each element that the array has in a row: NAME, NAME_x and NAME_y, or NAME_0, NAME_1, ... */
static void add_elements(gv_csv_table *csv_table, const char *name, const gv_array *array) {
    size_t count = array->rank == 1 ? 1 : array->shape[1];
    for (size_t i = 0; i < count; i++) {
        g_autofree char *label =
            count == 2 ? g_strdup_printf("%s_%c", name, "xy"[i]) : g_strdup_printf("%s_%zu", name, i);
        gv_csv_table_add_array(csv_table, count == 1 ? name : label, array, i);
    }
}

static void add_outline(gv_csv_table *csv_table, const gv_array *outline) {
    size_t vertices = outline->shape[2];
    for (size_t i = 0; i < 4 * vertices; i++) {
        g_autofree char *label = g_strdup_printf("outline_%s_%zu_%c", i < 2 * vertices ? "before" : "after",
                                                 i / 2 % vertices, "xy"[i % 2]);
        gv_csv_table_add_array(csv_table, label, outline, i);
    }
}

gv_csv_table *gv_columns_of_sectors(const gv_message *message) {
    static const char *const centre_names[] = {"x_px", "y_px", "x_after_px", "y_after_px"};
    const gv_array *centre = gv_array_list_find(message->arrays, SECTOR_PREFIX "centre");
    const gv_array *outline = gv_array_list_find(message->arrays, SECTOR_PREFIX "outline");
    if (!centre)
        return nullptr;
    gv_csv_table *csv_table = new_numbered_csv_table("sector", centre->shape[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(centre_names); i++)
        gv_csv_table_add_array(csv_table, centre_names[i], centre, i);
    for (int i = 0; i < message->arrays->count; i++) {
        const gv_array *array = &message->arrays->items[i];
        if (array->rank <= 2 && g_str_has_prefix(array->name, SECTOR_PREFIX))
            add_elements(csv_table, array->name + strlen(SECTOR_PREFIX), array);
    }
    if (outline)
        add_outline(csv_table, outline);
    return csv_table;
}

gv_csv_table *gv_columns_of_matches(const gv_message *message) {
    gv_csv_table *csv_table = new_numbered_csv_table("pair", message->arrays->items[0].shape[0]);
    const gv_array *transform = gv_array_list_find(message->arrays, "transform");
    for (int i = 0; i < message->arrays->count; i++)
        if (&message->arrays->items[i] != transform)
            add_elements(csv_table, message->arrays->items[i].name, &message->arrays->items[i]);
    return csv_table;
}
