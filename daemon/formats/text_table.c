#include "formats/text_table.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    int line;
    guint first, count; /* of its cells */
} table_row;

struct gv_text_table {
    char *path;
    char *text; /* which the cells are cut from, in place */
    GPtrArray *cells;
    GArray *rows;
};

typedef struct {
    char *at;
    int line;
    char separator; /* a space stands for any run of spaces and tabs */
} scanner;

static bool ends_line(char letter) {
    return letter == '\n' || letter == '\r' || letter == '\0';
}

static size_t lines_with(const char *text, char mark) {
    size_t lines = 0;
    bool quoted = false, found = false;
    for (const char *at = text; *at; at++) {
        if (ends_line(*at)) {
            quoted = found = false;
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (*at == mark && !quoted && !found) {
            found = true;
            lines++;
        }
    }
    return lines;
}

/* Commas may also be decimal and spaces lie within names, so each counts only if the likelier marks are in
 * too few of the lines. */
static char choose_separator(const char *text) {
    static const char marks[] = "\t;|, ";
    size_t lines[sizeof marks - 1], most = 0;
    for (size_t i = 0; marks[i]; i++) {
        lines[i] = lines_with(text, marks[i]);
        most = MAX(most, lines[i]);
    }
    size_t chosen = 0;
    while (marks[chosen + 1] && (lines[chosen] < MIN(most, 2) || 3 * lines[chosen] < most))
        chosen++;
    return marks[chosen];
}

static bool ends_cell(const scanner *scan) {
    return ends_line(*scan->at) || *scan->at == scan->separator ||
           (scan->separator == ' ' && *scan->at == '\t');
}

static void skip_spaces(scanner *scan) {
    scan->at += strspn(scan->at, scan->separator == '\t' ? " " : " \t");
}

/* Copies what lies between quotes to *to. False if the closing one is missing. */
static bool take_quoted(scanner *scan, char **to) {
    for (scan->at++; *scan->at; *(*to)++ = *scan->at++) {
        bool quote = *scan->at == '"';
        scan->at += quote;
        if (quote && *scan->at != '"')
            return true;
        scan->line += *scan->at == '\n';
    }
    return false;
}

/* Also takes off the spaces that only Unicode has. */
static char *trim(char *cell) {
    while (g_unichar_isspace(g_utf8_get_char(cell)))
        cell = g_utf8_next_char(cell);
    for (char *end = cell + strlen(cell); end > cell; *end = '\0') {
        end = g_utf8_prev_char(end);
        if (!g_unichar_isspace(g_utf8_get_char(end)))
            break;
    }
    return cell;
}

/* Sets *ending to the character that ended the cell. NULL for a quote that is never closed. */
static char *take_cell(scanner *scan, char *ending) {
    skip_spaces(scan);
    char *cell = scan->at, *to = cell;
    if (*scan->at == '"' && !take_quoted(scan, &to))
        return nullptr;
    while (!ends_cell(scan))
        *to++ = *scan->at++;
    *ending = *scan->at;
    scan->at += (*ending != '\0') + (*ending == '\r' && scan->at[1] == '\n');
    *to = '\0';
    return trim(cell);
}

char **gv_text_split(const char *line, char separator) {
    g_autofree char *text = g_utf8_make_valid(line, -1);
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    scanner scan = {text, 1, separator};
    for (char ending = ' '; !ends_line(ending);) {
        const char *cell = take_cell(&scan, &ending);
        if (!cell)
            return nullptr;
        g_strv_builder_add(cells, cell);
    }
    return g_strv_builder_end(cells);
}

static bool take_row(gv_text_table *table, scanner *scan, GError **error) {
    table_row row = {scan->line, table->cells->len, 0};
    for (char ending = ' '; !ends_line(ending);) {
        char *cell = take_cell(scan, &ending);
        if (!cell)
            return gv_text_table_fail(table, -1, error, "line %d: a quote is never closed", row.line);
        g_ptr_array_add(table->cells, cell);
        row.count = *cell ? table->cells->len - row.first : row.count;
    }
    scan->line++;
    if (row.count == 1 && *(char *)table->cells->pdata[row.first] == '#')
        row.count = 0;
    g_ptr_array_set_size(table->cells, (int)(row.first + row.count));
    if (row.count > 0)
        g_array_append_val(table->rows, row);
    return true;
}

static bool check_file(const gv_text_table *table, GError **error) {
    struct stat about;
    if (stat(table->path, &about) != 0)
        return gv_text_table_fail(table, -1, error, "%s", g_strerror(errno));
    if (!S_ISREG(about.st_mode))
        return gv_text_table_fail(table, -1, error, "not an ordinary file");
    if (about.st_size > GV_TEXT_TABLE_MAX_BYTES)
        return gv_fail(error, GV_ERROR_LIMIT, "%s: a table may have up to %d MiB", table->path,
                       GV_TEXT_TABLE_MAX_BYTES >> 20);
    return true;
}

static char *read_text(const gv_text_table *table, GError **error) {
    static const char byte_order_mark[] = "\uFEFF";
    g_autofree char *bytes = nullptr;
    gsize size = 0;
    if (!check_file(table, error) || !g_file_get_contents(table->path, &bytes, &size, error))
        return nullptr;
    if (strlen(bytes) == size)
        return g_utf8_make_valid(
            bytes + (g_str_has_prefix(bytes, byte_order_mark) ? strlen(byte_order_mark) : 0), -1);
    gv_text_table_fail(table, -1, error,
                       "this is a workbook, UTF-16 or no text at all; save it as CSV in UTF-8");
    return nullptr;
}

gv_text_table *gv_text_table_read(const char *path, GError **error) {
    g_autoptr(gv_text_table) table = g_new(gv_text_table, 1);
    *table = (gv_text_table){g_strdup(path), nullptr, g_ptr_array_new(),
                             g_array_new(false, false, sizeof(table_row))};
    table->text = read_text(table, error);
    if (!table->text)
        return nullptr;
    for (scanner scan = {table->text, 1, choose_separator(table->text)}; *scan.at;)
        if (!take_row(table, &scan, error))
            return nullptr;
    return g_steal_pointer(&table);
}

void gv_text_table_free(gv_text_table *table) {
    g_array_unref(table->rows);
    g_ptr_array_unref(table->cells);
    g_free(table->text);
    g_free(table->path);
    g_free(table);
}

int gv_text_table_rows(const gv_text_table *table) {
    return (int)table->rows->len;
}

int gv_text_table_columns(const gv_text_table *table, int row) {
    return row >= 0 && row < gv_text_table_rows(table) ? (int)g_array_index(table->rows, table_row, row).count
                                                       : 0;
}

const char *gv_text_table_cell(const gv_text_table *table, int row, int column) {
    return column >= 0 && column < gv_text_table_columns(table, row)
               ? table->cells->pdata[g_array_index(table->rows, table_row, row).first + column]
               : "";
}

bool gv_text_table_fail(const gv_text_table *table, int row, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (row < 0)
        return gv_fail(error, GV_ERROR_INVALID, "%s: %s", table->path, message);
    return gv_fail(error, GV_ERROR_INVALID, "%s: line %d: %s", table->path,
                   g_array_index(table->rows, table_row, row).line, message);
}
