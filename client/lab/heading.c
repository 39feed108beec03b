#include "lab/heading.h"

#include <string.h>

typedef struct {
    const char *name;
    const char *spellings; /* a regular expression */
    bool force;
} unit;

static const unit units[] = {
    {"N", "(?i)n|newtons?", true},
    {"kN", "(?i)kn|kilo-?newtons?", true},
    {"MN", "MN|(?i)mega-?newtons?", true},
    {"mN", "mN|(?i)milli-?newtons?", true},
    {"µN", "[uµμ]N", true},
    {"cN", "cN", true},
    {"daN", "(?i)dan", true},
    {"lbf", "(?i)lb[fs]?|pounds?", true},
    {"kip", "(?i)kips?|klbf?", true},
    {"ozf", "(?i)ozf?", true},
    {"gf", "gf?", true},
    {"kgf", "(?i)kgf?|kp", true},
    {"tf", "tf|(?i)tonf|tons?|tonnes?", true},
    {"V", "(?i)v|volts?", false},
    {"mV", "(?i)mv", false},
    {"mV/V", "(?i)mv/v", false},
    {"mA", "mA", false},
    {"counts", "(?i)counts?", false},
    {"Pa", "(?i)pa", false},
    {"kPa", "(?i)kpa", false},
    {"MPa", "(?i)mpa|n/mm(\\^?2|²)", false},
    {"GPa", "(?i)gpa", false},
    {"bar", "(?i)bar", false},
    {"psi", "(?i)psi", false},
    {"ksi", "(?i)ksi", false},
    {"m", "m", false},
    {"cm", "cm", false},
    {"mm", "(?i)mm", false},
    {"µm", "[uµμ]m", false},
    {"in", "(?i)in|inch(es)?", false},
    {"%", "%", false},
    {"°C", "(°|º|o|deg ?)?C", false},
    {"°F", "(°|º|o|deg ?)F", false},
    {"K", "K", false},
};

static const unit *find_unit(const char *text) {
    for (const unit *each = units; each < units + G_N_ELEMENTS(units); each++) {
        g_autofree char *whole = g_strdup_printf("^\\s*(?:%s)\\s*$", each->spellings);
        if (g_regex_match_simple(whole, text, 0, 0))
            return each;
    }
    return nullptr;
}

/* Adds the known units that the pattern's first group finds. */
static void gather_units(const char *pattern, const char *text, GPtrArray *found) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, nullptr);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(regex, plain, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *word = g_match_info_fetch(match, 1);
        const unit *known = find_unit(word);
        if (known)
            g_ptr_array_add(found, (void *)known);
    }
}

#define BRACKETED "[([{]([^])}]+)[])}]"

/* As in "Force (N)", "F/N", "force_N", "load in N", or "N" in a row of units. */
static const unit *unit_of_column(const char *field) {
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    gather_units(BRACKETED, field, found);
    gather_units("(?:^|[ _,:=])([^ _,:=]+)$", field, found);
    gather_units("[/.-] ?([^/.-]+)$", field, found);
    gather_units("[a-z]{2}(kN|N)$", field, found);
    return found->len > 0 ? found->pdata[0] : nullptr;
}

static bool fail_for_unit(const gv_sample_format *format, guint channel, const unit *stated, GError **error) {
    const char *name = format->names->pdata[channel];
    return gv_fail(
        error, GV_ERROR_INVALID,
        "the heading gives %s in %s, but its channel is in %s; if the heading is right, name it as %s:%s",
        name, stated->name, (const char *)format->units->pdata[channel], name, stated->name);
}

static bool check_column_units(const gv_sample_format *format, char **fields, GError **error) {
    for (guint channel = 0; channel < format->names->len; channel++) {
        const char *field = fields[channel + format->timed];
        const unit *declared = find_unit(format->units->pdata[channel]), *stated = unit_of_column(field);
        if (declared && stated && stated != declared && strcmp(field, format->names->pdata[channel]) != 0)
            return fail_for_unit(format, channel, stated, error);
    }
    return true;
}

/* A line that does not follow the columns, such as "Unit: N", can only be held against all the forces at
 * once. A quantity, as in "50 kN load cell", says nothing of the readings. */
static bool check_loose_units(const gv_sample_format *format, const char *line, GError **error) {
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    gather_units(BRACKETED, line, found);
    gather_units("(?i)(?:\\bunits?|\\bin|\\bforce|\\bload|\\bs|^)[\\s\"_/:=,;]+(?=([a-zμ]+)(?:$|[\\s\",;.]))",
                 line, found);
    int force = -1;
    for (guint channel = 0; channel < format->names->len; channel++) {
        const unit *declared = find_unit(format->units->pdata[channel]);
        if (!declared || !declared->force)
            continue;
        if (g_ptr_array_find(found, declared, nullptr))
            return true;
        force = force < 0 ? (int)channel : force;
    }
    for (guint i = 0; force >= 0 && i < found->len; i++)
        if (((const unit *)found->pdata[i])->force)
            return fail_for_unit(format, force, found->pdata[i], error);
    return true;
}

static bool check_order(const gv_sample_format *format, char **fields, GError **error) {
    for (int column = 0; fields[0] && fields[1] && fields[column]; column++) {
        g_autofree char *word = g_strndup(fields[column], strcspn(fields[column], " ([/"));
        for (int channel = 0; channel < (int)format->names->len; channel++)
            if (g_ascii_strcasecmp(word, format->names->pdata[channel]) == 0 &&
                column != channel + format->timed)
                return gv_fail(error, GV_ERROR_INVALID,
                               "the heading has %s in column %d, but the command line puts it in column %d",
                               word, column + 1, channel + format->timed + 1);
    }
    return true;
}

bool gv_heading_check(const gv_sample_format *format, const char *line, char **fields, GError **error) {
    guint expected = format->names->len + format->timed, count = g_strv_length(fields);
    while (count > expected && !*fields[count - 1])
        count--;
    bool comment = line[strspn(line, " ")] == '#';
    if (!comment && !check_order(format, fields, error))
        return false;
    bool quantity = g_regex_match_simple("(^|[ =:(])[0-9][0-9.]* ?[A-Za-z]", line, G_REGEX_RAW, 0);
    return count == expected && !quantity ? check_column_units(format, fields, error)
                                          : check_loose_units(format, line, error);
}
