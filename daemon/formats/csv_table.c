#include "formats/csv_table.h"

#include "base/array_values.h"
#include "base/status.h"
#include "formats/csv.h"

#include <string.h>

struct gv_csv_table {
    size_t rows;
    GString *header;
    GPtrArray *columns;
    unsigned status_column;
};

gv_csv_table *gv_csv_table_new(size_t rows) {
    gv_csv_table *csv_table = g_new(gv_csv_table, 1);
    *csv_table =
        (gv_csv_table){rows, g_string_new(nullptr), g_ptr_array_new_with_free_func(g_free), G_MAXUINT};
    return csv_table;
}

void gv_csv_table_free(gv_csv_table *csv_table) {
    g_string_free(csv_table->header, true);
    g_ptr_array_unref(csv_table->columns);
    g_free(csv_table);
}

size_t gv_csv_table_rows(const gv_csv_table *csv_table) {
    return csv_table->rows;
}

float *gv_csv_table_add(gv_csv_table *csv_table, const char *name, const char *unit) {
    g_autofree char *ending = g_strconcat("_", unit, nullptr);
    bool add_unit = unit && *unit && !g_str_has_suffix(name, ending);
    g_string_append_printf(csv_table->header, "%s%s%s", csv_table->columns->len ? "," : "", name,
                           add_unit ? ending : "");
    if (strcmp(name, "status") == 0)
        csv_table->status_column = csv_table->columns->len;
    float *values = g_new(float, csv_table->rows);
    g_ptr_array_add(csv_table->columns, values);
    return values;
}

void gv_csv_table_add_array(gv_csv_table *csv_table, const char *name, const gv_array *array, size_t offset) {
    float *values = gv_csv_table_add(csv_table, name, array->unit);
    size_t stride = gv_array_elements(array) / MAX(csv_table->rows, 1);
    if (stride == 1 && array->dtype == GV_F32)
        memcpy(values, array->data, csv_table->rows * sizeof *values);
    else if (stride == 1 && array->dtype == GV_U8)
        for (size_t row = 0; row < csv_table->rows; row++)
            values[row] = ((const unsigned char *)array->data)[row];
    else
        for (size_t row = 0; row < csv_table->rows; row++)
            values[row] = (float)gv_array_value(array, row * stride + offset);
}

const char *gv_csv_table_header(const gv_csv_table *csv_table) {
    return csv_table->header->str;
}

size_t gv_csv_table_row_bytes(const gv_csv_table *csv_table) {
    return (size_t)csv_table->columns->len * (GV_CSV_TEXT_MAX + 1);
}

static void spell_statuses(const float *values, int count, gv_csv_cell *cells) {
    for (int i = 0; i < count; i++)
        cells[i].length = (uint8_t)(stpcpy(cells[i].text, gv_status_name((int)values[i])) - cells[i].text);
}

char *gv_csv_table_format(const gv_csv_table *csv_table, size_t first, size_t last, char *to) {
    const float *const *columns = (const float *const *)csv_table->columns->pdata;
    size_t count = csv_table->columns->len;
    g_autofree gv_csv_cell *cells = g_new0(gv_csv_cell, count * GV_CSV_BLOCK);
    for (; first < last; first += GV_CSV_BLOCK) {
        int rows = (int)MIN(last - first, GV_CSV_BLOCK);
        for (size_t column = 0; column < count; column++)
            (column == csv_table->status_column ? spell_statuses : gv_csv_numbers)(
                columns[column] + first, rows, cells + column * GV_CSV_BLOCK);
        for (int row = 0; row < rows; row++) {
            for (size_t column = 0; column < count; column++) {
                const gv_csv_cell *cell = cells + column * GV_CSV_BLOCK + row;
                to = (char *)memcpy(to, cell->text, GV_CSV_TEXT_MAX) + cell->length;
                *to++ = ',';
            }
            to[-1] = '\n';
        }
    }
    return to;
}
