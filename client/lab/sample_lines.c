#include "lab/sample_lines.h"

#include "formats/text_table.h"
#include "lab/heading.h"

#include <math.h>
#include <string.h>

/* No clock gives as many seconds, or as few nanoseconds. */
constexpr double NANOSECONDS_FROM = 1e17;
constexpr double SECONDS_UP_TO = 7e9;

/* With semicolons or tabs about, a comma is no separator. Between spaces, a unit in brackets stays with its
 * heading. */
static char **split(const char *line) {
    char separator = strpbrk(line, ";\t") ? ';' : strchr(line, ',') ? ',' : 0;
    g_autofree char *text = g_strdelimit(g_utf8_make_valid(line, -1), "\t", ';');
    char **fields = separator ? gv_text_split(text, separator) : nullptr;
    if (fields)
        return fields;
    fields = g_regex_split_simple(" +(?![ (\\[])", text, G_REGEX_RAW, 0);
    for (char **field = fields; *field; field++)
        g_strstrip(g_strdelimit(*field, "\"", ' '));
    return fields;
}

static bool read_number(const char *field, char *decimal, double *value) {
    *value = NAN;
    return g_ascii_strcasecmp(field + (*field == '-'), "nan") == 0 || gv_text_number(field, decimal, value);
}

static bool is_heading(char **fields) {
    for (char **field = fields; *field; field++)
        if (**field && strchr("0123456789+-.", **field) && strcmp(*field, "-") != 0)
            return false;
    return true;
}

static bool add_time(cJSON *sample, const char *field, double value, GError **error) {
    if (value >= NANOSECONDS_FROM && g_ascii_string_to_signed(field, 10, 0, G_MAXINT64, nullptr, nullptr))
        cJSON_AddStringToObject(sample, "time_ns", field);
    else if (value >= 0 && value <= SECONDS_UP_TO)
        cJSON_AddNumberToObject(sample, "time", value);
    else
        return gv_fail(error, GV_ERROR_IO, "the time %s is neither seconds nor nanoseconds since 1970",
                       field);
    return true;
}

static cJSON *read_sample(gv_sample_format *format, char **fields, GError **error) {
    guint expected = format->names->len + format->timed, count = g_strv_length(fields);
    while (count > expected && !*fields[count - 1])
        count--;
    if (count != expected) {
        gv_error_set(error, GV_ERROR_IO, "%u columns, not %u (decimals take a point%s)", count, expected,
                     format->timed ? "" : ", and a column of times needs --time");
        return nullptr;
    }
    g_autoptr(cJSON) sample = cJSON_CreateObject();
    cJSON *values = cJSON_AddObjectToObject(sample, "values");
    char decimal = format->decimal;
    for (guint column = 0; column < count; column++) {
        double value = 0;
        bool is_time = format->timed && column == 0;
        if (!*fields[column] && !is_time)
            continue;
        if (!read_number(fields[column], &decimal, &value)) {
            gv_error_set(error, GV_ERROR_IO, "\"%s\" is not a number, or its decimal mark is in doubt",
                         fields[column]);
            return nullptr;
        }
        if (!is_time)
            cJSON_AddNumberToObject(values, format->names->pdata[column - format->timed], value);
        else if (!add_time(sample, fields[column], value, error))
            return nullptr;
    }
    format->decimal = decimal;
    return g_steal_pointer(&sample);
}

/* Empty if the line ends otherwise. */
static const char *last_number(const char *line) {
    const char *start = line + strlen(line);
    while (start > line && strchr("0123456789+-.eE", start[-1]))
        start--;
    return start + strspn(start, "eE");
}

/* The characters from the point or the exponent on. */
static int decimals(const char *number) {
    return (int)strlen(number + strcspn(number, ".eE"));
}

static void note_ending(gv_sample_format *format, const char *line) {
    const char *number = last_number(line);
    format->last_decimals =
        !format->started || format->last_decimals == decimals(number) ? decimals(number) : -1;
    format->last_value = g_ascii_strtod(number, nullptr);
}

bool gv_sample_line_parse(gv_sample_format *format, const char *line, cJSON **sample, GError **error) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    g_autofree char *text =
        g_strdup(line + (g_str_has_prefix(line, byte_order_mark) ? strlen(byte_order_mark) : 0));
    *sample = nullptr;
    /* A spreadsheet's #N/A is a bad reading, not a comment. */
    const char *first = text + strspn(text, " ");
    bool comment = *first == '#' && (!format->started || !g_ascii_isupper(first[1]));
    if (!text[strspn(text, " \t,;")])
        return true;
    g_auto(GStrv) fields = split(strchr(text, '\t') ? text : g_strstrip(text));
    /* An instrument that is set up afresh repeats its heading, perhaps with another unit. */
    bool heading = is_heading(fields);
    /* A stray letter or two among the readings is noise on the line. */
    bool stray = format->started && !format->in_heading && strlen(text) <= 2;
    format->in_heading = heading && !stray;
    if ((comment || heading || g_ascii_isalpha(*first)) && !stray &&
        !gv_heading_check(format, text, fields, error))
        return false;
    if (comment || (heading && !format->started))
        return true;
    *sample = read_sample(format, fields, error);
    if (*sample) {
        note_ending(format, text);
        format->in_heading = false;
    }
    format->started |= *sample != nullptr;
    return *sample != nullptr;
}

/* A number that has lost digits is still a number. It is whole if it has all the decimals that every line
 * before it had; and a whole number if, with a further digit, it would be further from the last. */
bool gv_sample_line_is_whole(const gv_sample_format *format, const char *line) {
    const char *number = last_number(line);
    if (!*number)
        return true;
    double value = g_ascii_strtod(number, nullptr);
    return format->started && format->decimal != ',' && decimals(number) == format->last_decimals &&
           (format->last_decimals > 0 ||
            fabs(value - format->last_value) + 9 <= fabs(10 * value - format->last_value) ||
            value == format->last_value);
}
