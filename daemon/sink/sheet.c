#include "sink/sheet.h"

#include "base/array_values.h"
#include "base/status.h"
#include "sink/csv.h"

#include <string.h>

struct gv_sheet {
    size_t rows;
    GString *header;
    GPtrArray *columns;
    unsigned status_column;
};

gv_sheet *gv_sheet_new(size_t rows) {
    gv_sheet *sheet = g_new(gv_sheet, 1);
    *sheet = (gv_sheet){rows, g_string_new(nullptr), g_ptr_array_new_with_free_func(g_free), G_MAXUINT};
    return sheet;
}

void gv_sheet_free(gv_sheet *sheet) {
    g_string_free(sheet->header, true);
    g_ptr_array_unref(sheet->columns);
    g_free(sheet);
}

size_t gv_sheet_rows(const gv_sheet *sheet) {
    return sheet->rows;
}

float *gv_sheet_add(gv_sheet *sheet, const char *name, const char *unit) {
    g_autofree char *ending = g_strconcat("_", unit, nullptr);
    bool add_unit = unit && *unit && !g_str_has_suffix(name, ending);
    g_string_append_printf(sheet->header, "%s%s%s", sheet->columns->len ? "," : "", name,
                           add_unit ? ending : "");
    if (strcmp(name, "status") == 0)
        sheet->status_column = sheet->columns->len;
    float *values = g_new(float, sheet->rows);
    g_ptr_array_add(sheet->columns, values);
    return values;
}

void gv_sheet_add_array(gv_sheet *sheet, const char *name, const gv_array *array, size_t offset) {
    float *values = gv_sheet_add(sheet, name, array->unit);
    size_t stride = gv_array_elements(array) / MAX(sheet->rows, 1);
    if (stride == 1 && array->dtype == GV_F32)
        memcpy(values, array->data, sheet->rows * sizeof *values);
    else if (stride == 1 && array->dtype == GV_U8)
        for (size_t row = 0; row < sheet->rows; row++)
            values[row] = ((const unsigned char *)array->data)[row];
    else
        for (size_t row = 0; row < sheet->rows; row++)
            values[row] = (float)gv_array_value(array, row * stride + offset);
}

const char *gv_sheet_header(const gv_sheet *sheet) {
    return sheet->header->str;
}

size_t gv_sheet_row_bytes(const gv_sheet *sheet) {
    return (size_t)sheet->columns->len * (GV_CSV_TEXT_MAX + 1);
}

static void spell_statuses(const float *values, int count, gv_csv_cell *cells) {
    for (int i = 0; i < count; i++)
        cells[i].length = (uint8_t)(stpcpy(cells[i].text, gv_status_name((int)values[i])) - cells[i].text);
}

char *gv_sheet_format(const gv_sheet *sheet, size_t first, size_t last, char *to) {
    const float *const *columns = (const float *const *)sheet->columns->pdata;
    size_t count = sheet->columns->len;
    g_autofree gv_csv_cell *cells = g_new0(gv_csv_cell, count * GV_CSV_BLOCK);
    for (; first < last; first += GV_CSV_BLOCK) {
        int rows = (int)MIN(last - first, GV_CSV_BLOCK);
        for (size_t column = 0; column < count; column++)
            (column == sheet->status_column ? spell_statuses : gv_csv_numbers)(columns[column] + first, rows,
                                                                               cells + column * GV_CSV_BLOCK);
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
