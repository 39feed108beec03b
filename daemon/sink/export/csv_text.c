#include "sink/export/csv_text.h"

#include <math.h>
#include <string.h>

void gv_csv_append_text(GString *row, const char *text) {
    g_autoptr(GString) cell = g_string_new(text);
    if (*text && strchr("=+-@\t\r", *text))
        g_string_prepend_c(cell, '\'');
    bool quoted = strpbrk(text, ",\"\r\n") != nullptr;
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(row, quoted ? "\"%s\"" : "%s", cell->str);
}

void gv_csv_append_heading(GString *row, const char *owner, const char *name, const char *unit) {
    g_autoptr(GString) heading = g_string_new(owner);
    g_autofree char *suffix = g_strconcat("_", unit, nullptr);
    if (*name)
        g_string_append_printf(heading, *owner ? "_%s" : "%s", name);
    if (*unit && !g_str_has_suffix(name, suffix))
        g_string_append(heading, suffix);
    g_string_append_c(row, ',');
    gv_csv_append_text(row, heading->str);
}

void gv_csv_append_number(GString *row, const char *format, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_c(row, ',');
    g_string_append(row, isnan(value) ? "nan" : g_ascii_formatd(text, sizeof text, format, value));
}
