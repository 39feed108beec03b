#include "report/html.h"

void gv_html(GString *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page, text);
}

void gv_html_row(GString *page, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    gv_html(page, "<tr><th>%s</th><td>%s</td></tr>\n", label, value);
}

void gv_html_given_row(GString *page, const char *label, const char *value, const char *setting) {
    if (*value)
        gv_html_row(page, label, "%s", value);
    else
        gv_html(page, "<tr><th>%s</th><td class=\"missing\">not given (%s)</td></tr>\n", label, setting);
}
