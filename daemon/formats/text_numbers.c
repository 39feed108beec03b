/* Numbers in a table of text, in whichever way its country writes them. */
#include "formats/text_table.h"

#include "base/words.h"

#include <math.h>
#include <string.h>

enum { LONGEST = 64 };
static const char digits[] = "0123456789";

/* With a plain minus, and without the spaces and apostrophes that stand between thousands. False if the cell
 * has what no number has. */
static bool tidy(const char *cell, char text[LONGEST]) {
    size_t length = 0;
    for (const char *at = cell; *at && length < LONGEST; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool groups = g_unichar_isspace(letter) || letter == '\'' || letter == U'’';
        if (letter == U'−')
            text[length++] = '-';
        else if (letter < 0x80 && strchr("0123456789+-.,eE", (int)letter))
            text[length++] = (char)letter;
        else if (!groups || length == 0 || strspn(g_utf8_next_char(at), digits) != 3)
            return false;
    }
    if (length == LONGEST)
        return false;
    text[length] = '\0';
    return strpbrk(text, digits) != nullptr;
}

/* Whether each such mark can be one between thousands. */
static bool groups_thousands(const char *text, char mark) {
    const char *at = text + strspn(text, "+-");
    size_t leading = strspn(at, digits);
    if (leading < 1 || leading > 3 || *at == '0' || strpbrk(text, "eE"))
        return false;
    at += leading;
    while (*at == mark && strspn(at + 1, digits) == 3)
        at += 4;
    return !strchr(at, mark);
}

static bool parse(const char *text, char decimal, double *number) {
    char plain[LONGEST], *to = plain, *end = nullptr;
    char grouping = decimal == '.' ? ',' : '.';
    if (strchr(text, grouping) && !groups_thousands(text, grouping))
        return false;
    for (const char *at = text; *at; at++)
        if (*at != grouping)
            *to++ = *at == decimal ? '.' : *at;
    *to = '\0';
    *number = g_ascii_strtod(plain, &end);
    return !*end && isfinite(*number);
}

/* The decimal mark, if the cell is a number with that one alone; else 0. */
static char proven_mark(const char *cell) {
    char text[LONGEST];
    double number = 0;
    if (!strpbrk(cell, ".,") || !tidy(cell, text))
        return 0;
    bool point = parse(text, '.', &number), comma = parse(text, ',', &number);
    return point == comma ? 0 : point ? '.' : ',';
}

/* What the column's own cells prove or, failing that, all the others in their rows agree on; else 0. */
static char decimal_mark(const gv_text_column *cells) {
    char mark = 0;
    for (size_t i = 0; i < cells->count; i++)
        if ((mark = proven_mark(gv_text_table_cell(cells->table, cells->rows[i], cells->column))))
            return mark;
    for (size_t i = 0; i < cells->count; i++) {
        for (int column = 0; column < gv_text_table_columns(cells->table, cells->rows[i]); column++) {
            char own = proven_mark(gv_text_table_cell(cells->table, cells->rows[i], column));
            if (own && mark && own != mark)
                return 0;
            mark = own ? own : mark;
        }
    }
    return mark;
}

bool gv_text_is_blank(const char *cell) {
    return !*cell || gv_word_among(cell, "nan NaN NAN NA N/A n/a #N/A");
}

bool gv_text_number(const char *cell, char *decimal, double *number) {
    char text[LONGEST];
    *decimal = *decimal ? *decimal : proven_mark(cell);
    return (*decimal || !strchr(cell, ',')) && tidy(cell, text) &&
           parse(text, *decimal ? *decimal : '.', number);
}

bool gv_text_numbers(const gv_text_column *cells, double *numbers, GError **error) {
    char decimal = decimal_mark(cells);
    for (size_t i = 0; i < cells->count; i++) {
        const char *cell = gv_text_table_cell(cells->table, cells->rows[i], cells->column);
        char text[LONGEST];
        numbers[i] = NAN;
        if (gv_text_is_blank(cell))
            continue;
        if (!tidy(cell, text) || !parse(text, decimal ? decimal : '.', &numbers[i]))
            return gv_text_table_fail(cells->table, cells->rows[i], error,
                                      "\"%.60s\" is no number, or not written like the others", cell);
        if (!decimal && strchr(cell, ','))
            return gv_text_table_fail(cells->table, cells->rows[i], error,
                                      "the comma of %s may be decimal or mark thousands; write the numbers "
                                      "with a decimal point and no other mark",
                                      cell);
    }
    return true;
}
