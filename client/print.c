#include "print.h"

#include <stdio.h>

enum { LABEL_WIDTH = 12, LINE_WIDTH = 100 };

static bool printed_json;

void gv_print_json(const cJSON *value) {
    g_autofree char *text = gv_json_print(value);
    puts(text);
    printed_json = true;
}

bool gv_printed_json(void) {
    return printed_json;
}

char *gv_format_plain(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *plain = g_string_new(nullptr);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(plain, g_unichar_iscntrl(character) ? '?' : character);
    }
    return g_string_free(plain, false);
}

char *gv_format_value(const cJSON *value) {
    if (!value)
        return g_strdup("");
    if (cJSON_IsString(value) && *value->valuestring)
        return gv_format_plain(value->valuestring);
    g_autofree char *text = gv_json_print(value);
    return gv_format_plain(text);
}

char *gv_format_list(const cJSON *list) {
    GString *text = g_string_new(nullptr);
    const cJSON *item;
    cJSON_ArrayForEach(item, list) {
        g_autofree char *shown = gv_format_value(item);
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", shown);
    }
    return g_string_free(text, false);
}

char *gv_format_range(const cJSON *row) {
    if (cJSON_GetArraySize(gv_json_at(row, "choices")) > 0)
        return gv_format_list(gv_json_at(row, "choices"));
    GString *text = g_string_new(nullptr);
    if (cJSON_IsNumber(gv_json_at(row, "min")) && cJSON_IsNumber(gv_json_at(row, "max")))
        g_string_printf(text, "%.10g to %.10g", gv_json_number(row, "min", 0), gv_json_number(row, "max", 0));
    if (gv_json_number(row, "step", 0) > 0 && gv_json_number(row, "step", 0) != 1)
        g_string_append_printf(text, " in steps of %g", gv_json_number(row, "step", 0));
    if (*gv_json_string(row, "unit", ""))
        g_string_append_printf(text, "%s%s", text->len ? " " : "", gv_json_string(row, "unit", ""));
    return g_string_free(text, false);
}

char *gv_format_setting(const cJSON *row) {
    g_autofree char *range = gv_format_range(row);
    g_autofree char *initial = gv_format_value(gv_json_at(row, "default"));
    g_autofree char *change = gv_format_list(gv_json_at(row, "change"));
    return g_strdup_printf("%s%s%s; default %s%s%s", gv_json_string(row, "type", "?"), *range ? ": " : "",
                           range, initial, *change ? "; change: " : "", change);
}

char *gv_format_wrapped(const char *text, int indent) {
    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);
    GString *lines = g_string_new(nullptr);
    size_t line_start = 0;
    for (char **word = words; *word; word++) {
        if (lines->len > line_start && lines->len - line_start + strlen(*word) >= LINE_WIDTH)
            line_start = g_string_append_c(lines, '\n')->len;
        g_string_append_printf(lines, "%*s%s", lines->len == line_start ? indent : 1, "", *word);
    }
    return g_string_free(lines, false);
}

void gv_print_row(const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *plain = gv_format_plain(value);
    printf("%-*s %s\n", LABEL_WIDTH, label, plain);
}

typedef void leaf_visitor(const char *key, const cJSON *value, void *context);

static void visit_below(const cJSON *object, GString *key, leaf_visitor *visit, void *context) {
    size_t length = key->len;
    const cJSON *member;
    cJSON_ArrayForEach(member, object) {
        g_string_append_printf(key, "%s%s", length ? "." : "", member->string);
        if (cJSON_IsObject(member) && member->child)
            visit_below(member, key, visit, context);
        else
            visit(key->str, member, context);
        g_string_truncate(key, length);
    }
}

void gv_visit_leaves(const cJSON *object, leaf_visitor *visit, void *context) {
    g_autoptr(GString) key = g_string_new(nullptr);
    if (cJSON_IsObject(object))
        visit_below(object, key, visit, context);
}

static void widen(const char *key, const cJSON *value, void *width) {
    (void)value;
    *(int *)width = MAX(*(int *)width, (int)strlen(key));
}

static void print_leaf(const char *key, const cJSON *value, void *width) {
    g_autofree char *plain = gv_format_plain(key);
    g_autofree char *text = gv_format_value(value);
    if (!g_str_equal(key, "ok"))
        printf("%-*s  %s\n", *(int *)width, plain, text);
}

void gv_print_tree(const cJSON *object) {
    int width = 0;
    gv_visit_leaves(object, widen, &width);
    gv_visit_leaves(object, print_leaf, &width);
}

static void append_cell(GString *line, const char *text, long width) {
    g_string_append_printf(line, "%s%*s", text, (int)(width - g_utf8_strlen(text, -1)) + 2, "");
}

void gv_print_table(const cJSON *rows, const char *const *columns) {
    guint count = g_strv_length((char **)columns);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(cells, g_ascii_strup(columns[i], -1));
    const cJSON *row;
    cJSON_ArrayForEach(row, rows) {
        for (guint i = 0; i < count; i++)
            g_ptr_array_add(cells, gv_format_value(gv_json_at(row, columns[i])));
    }
    g_autofree long *widths = g_new0(long, count);
    for (guint i = 0; i < count; i++)
        for (guint cell = i; cell < cells->len; cell += count)
            widths[i] = MAX(widths[i], g_utf8_strlen(cells->pdata[cell], -1));
    for (guint first = 0; first < cells->len; first += count) {
        g_autoptr(GString) line = g_string_new(nullptr);
        for (guint i = 0; i < count; i++)
            append_cell(line, cells->pdata[first + i], widths[i]);
        puts(g_strchomp(line->str));
    }
}

bool gv_print_reply(const gv_invocation *call, cJSON *request, void (*show)(const cJSON *reply),
                    GError **error) {
    g_autoptr(cJSON) reply = gv_connection_ask(call->daemon, request, error);
    if (reply)
        (call->json ? gv_print_json : show)(reply);
    return reply != nullptr;
}

bool gv_print_done(const gv_invocation *call, cJSON *request, const char *words, GError **error) {
    g_autoptr(cJSON) reply = gv_connection_ask(call->daemon, request, error);
    if (reply && call->json)
        gv_print_json(reply);
    else if (reply)
        puts(words);
    return reply != nullptr;
}

void gv_print_change(const cJSON *reply) {
    g_autofree char *rebuilt = gv_format_list(gv_json_at(reply, "rebuilt"));
    if (gv_json_at(reply, "mode"))
        printf("memory is %s, ", gv_json_string(reply, "mode", "?"));
    printf("in force as generation %.0f", gv_json_number(reply, "generation", 0));
    if (*rebuilt)
        printf("; rebuilt %s", rebuilt);
    if (gv_json_at(reply, "gap_ms"))
        printf("; capture paused for %.1f ms", gv_json_number(reply, "gap_ms", 0));
    putchar('\n');
}
