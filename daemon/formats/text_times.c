#include "formats/text_times.h"

#include "base/words.h"

#include <math.h>
#include <string.h>

constexpr double DAY = 86400;

bool gv_heading_is_time(const char *heading) {
    g_auto(GStrv) words = gv_words_of(heading);
    bool named =
        gv_words_have(words, "time times timestamp timestamps datetime elapsed seconds zeitstempel temps "
                             "heure tiempo tempo tijd");
    for (char **word = words; *word; word++)
        named |= g_str_has_suffix(*word, "zeit");
    bool short_form = words[0] && gv_word_among(words[0], "t s sec secs ms") && g_strv_length(words) <= 2;
    return (named || short_form) &&
           !gv_words_have(words,
                          "exposure exp shutter integration delta interval zone delay belichtungszeit");
}

bool gv_heading_is_date(const char *heading) {
    g_auto(GStrv) words = gv_words_of(heading);
    return gv_words_have(words, "date datum fecha") && !gv_heading_is_time(heading);
}

double gv_heading_seconds(const char *heading) {
    static const struct {
        const char *names;
        double seconds;
    } units[] = {
        {"ns nsec nanosecond nanoseconds", 1e-9},
        {"us μs usec μsec microsecond microseconds", 1e-6},
        {"ms msec millis millisecond milliseconds", 1e-3},
        {"min mins minute minutes", 60},
        {"h hr hrs hour hours", 3600},
        {"d day days", DAY},
        {"s sec secs second seconds", 1},
    };
    /* A µ that was not UTF-8 must not leave a plain second behind. */
    g_autoptr(GString) text = g_string_new(heading);
    g_string_replace(text, "\uFFFDs", "us", 0);
    g_string_replace(text, "mS", "ms", 0);
    g_auto(GStrv) words = gv_words_of(text->str);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (gv_words_have(words, units[i].names))
            return units[i].seconds;
    return NAN;
}

/* A spreadsheet's dates are days since 1900, which as seconds would be frames in quick succession. */
static bool may_be_days(const double *numbers, size_t count) {
    const double earliest = 40000, latest = 55000, longest_step = 0.05;
    bool close = false;
    for (size_t i = 1; i < count; i++)
        close |= fabs(numbers[i] - numbers[i - 1]) < longest_step;
    return close && numbers[0] > earliest && numbers[0] < latest;
}

/* A count since 1970 shows its unit by its size. Any other number that large counts a camera's ticks. */
static bool guess_unit(const gv_text_column *cells, const double *numbers, double *unit, GError **error) {
    const double earliest = 1e9, latest = 2.5e9, longest_test = 1e8;
    size_t first = 0;
    while (first + 1 < cells->count && isnan(numbers[first]))
        first++;
    *unit = 1;
    if (may_be_days(numbers + first, cells->count - first))
        return gv_text_table_fail(
            cells->table, cells->rows[first], error,
            "%.10g may be seconds or a spreadsheet's date; add [s] or [d] to its heading", numbers[first]);
    if (!(fabs(numbers[first]) > longest_test))
        return true;
    for (int thousands = 0; thousands <= 3; thousands++) {
        *unit = pow(1e-3, thousands);
        if (numbers[first] * *unit > earliest && numbers[first] * *unit < latest)
            return true;
    }
    return gv_text_table_fail(cells->table, cells->rows[first], error,
                              "the time %.0f has no unit; add one to its heading, such as [ns]",
                              numbers[first]);
}

static bool read_counts(const gv_text_column *cells, double unit, double *seconds, GError **error) {
    if (!gv_text_numbers(cells, seconds, error) || (isnan(unit) && !guess_unit(cells, seconds, &unit, error)))
        return false;
    for (size_t i = 0; i < cells->count; i++)
        seconds[i] *= unit;
    return true;
}

typedef struct {
    bool given, dated;
    double day_first, month_first; /* days, as 01/02/2024 reads in either way; NaN if it cannot be that */
    double seconds;
} moment;

static double day_number(int year, int month, int day) {
    if (!g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year))
        return NAN;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)day, (GDateMonth)month, (GDateYear)year);
    return g_date_get_julian(&date);
}

/* 0 for a part that is absent. */
static double part(const GMatchInfo *match, const char *name) {
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text ? g_ascii_strtod(g_strdelimit(text, ",", '.'), nullptr) : 0;
}

static char letter(const GMatchInfo *match, const char *name) {
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text ? g_ascii_tolower(*text) : '\0';
}

static void read_date(const GMatchInfo *match, moment *time) {
    enum { CENTURY = 2000 };
    int a = (int)part(match, "a"), b = (int)part(match, "b"), c = (int)part(match, "c");
    time->dated = letter(match, "a") != '\0';
    if (a > 99) {
        time->day_first = time->month_first = c < 99 ? day_number(a, b, c) : NAN;
    } else if (time->dated) {
        int year = c < 100 ? CENTURY + c : c;
        time->day_first = day_number(year, b, a);
        time->month_first = letter(match, "mark") == '.' ? time->day_first : day_number(year, a, b);
    }
}

static bool read_moment(const GRegex *form, const char *text, moment *time) {
    g_autoptr(GMatchInfo) match = nullptr;
    if (!g_regex_match(form, text, 0, &match))
        return false;
    *time = (moment){.given = true};
    read_date(match, time);
    double first = part(match, "first"), second = part(match, "second");
    char half = letter(match, "half");
    /* Spreadsheets show minutes and seconds as 12:30.5, and hours and minutes as 12:30. */
    bool from_minutes = !letter(match, "third") && !time->dated && !half;
    if (from_minutes && second == floor(second) && !strpbrk(text, ".,"))
        return false;
    if (half)
        first = fmod(first, 12) + (half == 'p' ? 12 : 0);
    double zone = (letter(match, "sign") == '-' ? -60 : 60) * (60 * part(match, "zh") + part(match, "zm"));
    time->seconds =
        from_minutes ? 60 * first + second : 3600 * first + 60 * second + part(match, "third") - zone;
    return second < 60 && part(match, "third") < 61 && !(isnan(time->day_first) && isnan(time->month_first));
}

static bool read_moments(const gv_text_column *cells, int date_column, moment *times, GError **error) {
    g_autoptr(GRegex) form =
        g_regex_new("^(?:(?<a>\\d{1,4})(?<mark>[-/.:])(?<b>\\d\\d?)\\k<mark>(?<c>\\d{1,4})[T_,\\s]+)?"
                    "(?<first>\\d{1,5}):(?<second>\\d\\d(?:[.,]\\d+)?)(?::(?<third>\\d\\d(?:[.,]\\d+)?))?"
                    "\\s*(?<half>[AP]M)?\\s*(?:Z|UTC|(?<sign>[-+])(?<zh>\\d\\d):?(?<zm>\\d\\d)?)?$",
                    G_REGEX_CASELESS, 0, nullptr);
    for (size_t i = 0; i < cells->count; i++) {
        const char *cell = gv_text_table_cell(cells->table, cells->rows[i], cells->column);
        g_autofree char *dated =
            g_strconcat(gv_text_table_cell(cells->table, cells->rows[i], date_column), " ", cell, nullptr);
        if (*cell && !read_moment(form, dated, &times[i]) && !read_moment(form, cell, &times[i]))
            return gv_text_table_fail(
                cells->table, cells->rows[i], error,
                "\"%.60s\" is no time; write seconds, 14:05:09.5 or 2026-01-31 14:05:09.5", cell);
    }
    return true;
}

/* From the first moment. NaN if a date cannot be read in this way. A time of day may pass midnight. */
static void lay_out(const moment *times, size_t count, bool day_first, double *seconds) {
    const moment *first = nullptr, *before = nullptr;
    double midnights = 0;
    for (size_t i = 0; i < count; i++) {
        const moment *time = &times[i];
        seconds[i] = NAN;
        if (!time->given)
            continue;
        first = first ? first : time;
        if (before && !time->dated && fabs(before->seconds - time->seconds) > DAY * 3 / 4 &&
            fmax(before->seconds, time->seconds) < DAY)
            midnights += before->seconds > time->seconds ? 1 : -1;
        double days = day_first ? time->day_first - first->day_first : time->month_first - first->month_first;
        seconds[i] =
            time->dated == first->dated ? DAY * (days + midnights) + time->seconds - first->seconds : NAN;
        before = time;
    }
}

static bool read_clock(const gv_text_column *cells, int date_column, double *seconds, GError **error) {
    g_autofree moment *times = g_new0(moment, cells->count);
    g_autofree double *other = g_new(double, cells->count);
    if (!read_moments(cells, date_column, times, error))
        return false;
    lay_out(times, cells->count, true, seconds);
    lay_out(times, cells->count, false, other);
    bool day_first = true, month_first = true;
    size_t doubtful = cells->count;
    for (size_t i = cells->count; i-- > 0;) {
        day_first &= !times[i].given || !isnan(seconds[i]);
        month_first &= !times[i].given || !isnan(other[i]);
        doubtful = times[i].given && seconds[i] != other[i] ? i : doubtful;
    }
    if (month_first && !day_first)
        memcpy(seconds, other, cells->count * sizeof *other);
    return day_first != month_first || doubtful == cells->count ||
           gv_text_table_fail(cells->table, cells->rows[doubtful], error,
                              "the day and the month cannot be told apart; write each date as 2026-01-31");
}

bool gv_text_times(const gv_text_column *cells, double unit, int date_column, double *seconds,
                   GError **error) {
    for (size_t i = 0; i < cells->count; i++)
        if (strchr(gv_text_table_cell(cells->table, cells->rows[i], cells->column), ':'))
            return read_clock(cells, date_column, seconds, error);
    return cells->count == 0 || read_counts(cells, unit, seconds, error);
}
