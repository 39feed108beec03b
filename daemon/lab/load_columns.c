#include "lab/load_columns.h"

#include "base/words.h"
#include "formats/text_times.h"

#include <math.h>
#include <string.h>

static const char STRAINS[] = "strain estrain dehnung längsdehnung ngsdehnung querdehnung déformation "
                              "formation deformación deformazione";
/* These are lengths as often as strains, so only a unit makes them one. */
static const char STRETCHES[] = "elongation allongement extensometer extension";
static const char ACROSS[] = "transverse transversal transversale lateral width querdehnung quer";
/* Columns that are named like a reading, and are none. */
static const char DERIVED[] = "sollwert soll setpoint set command cmd demand target consigne error limit "
                              "max maximum peak rate true wahre tstrain tstress plastic";

static const struct {
    const char *key, *words, *example;
    gv_measures measures;
} roles[] = {
    [GV_LOAD_TIME] = {"time", "", "s", GV_MEASURES_TIME},
    [GV_LOAD_FORCE] = {"force", "force load kraft standardkraft last charge effort fuerza carga forza kracht",
                       "kN", GV_MEASURES_FORCE},
    [GV_LOAD_STRESS] = {"stress", "stress estress spannung contrainte esfuerzo tensione", "MPa",
                        GV_MEASURES_STRESS},
    [GV_LOAD_STRAIN] = {"strain", STRAINS, "%", GV_MEASURES_STRAIN},
    [GV_LOAD_TRANSVERSE] = {"transverse", STRAINS, "%", GV_MEASURES_STRAIN},
};

bool gv_load_column_fail(const gv_text_series *series, gv_load_role role, const char *trouble,
                         GError **error) {
    g_autofree char *list = gv_text_series_list(series);
    return gv_text_table_fail(series->table, -1, error,
                              "%s. The columns are %s; name one by its heading or number, as in "
                              "load.columns={\"%s\": 2}",
                              trouble, list, roles[role].key);
}

/* 0 for a column that cannot have the role. Name and unit together count most. */
static int likelihood(const gv_text_series *series, gv_load_role role, int column) {
    const double day = 86400;
    const char *heading = gv_text_series_heading(series, column);
    g_auto(GStrv) words = gv_words_of(heading);
    gv_unit unit = gv_text_series_unit(series, column);
    bool fits = unit.measures == roles[role].measures;
    if (role == GV_LOAD_TIME)
        return gv_heading_is_time(heading) ? 2 + !(fits && unit.factor == day) : fits;
    if (gv_words_have(words, DERIVED) || (unit.measures && !fits))
        return 0;
    bool named = gv_words_have(words, roles[role].words) ||
                 (fits && unit.measures == GV_MEASURES_STRAIN && gv_words_have(words, STRETCHES));
    if (roles[role].measures == GV_MEASURES_STRAIN)
        return named && gv_words_have(words, ACROSS) == (role == GV_LOAD_TRANSVERSE) ? 1 + fits : 0;
    return named + 2 * fits;
}

static int match(const gv_text_series *series, const cJSON *wanted, int column) {
    if (cJSON_IsNumber(wanted))
        return wanted->valuedouble == column + 1;
    /* A letter that was not UTF-8 in the file stands for any, and the unit may be left off. */
    const char *heading = gv_text_series_heading(series, column), *theirs = heading;
    g_autofree char *name = g_strstrip(g_strdup(wanted->valuestring));
    const char *ours = name;
    for (; *ours && *theirs; ours = g_utf8_next_char(ours), theirs = g_utf8_next_char(theirs))
        if (g_utf8_get_char(theirs) != U'\uFFFD' &&
            g_unichar_tolower(g_utf8_get_char(ours)) != g_unichar_tolower(g_utf8_get_char(theirs)))
            return 0;
    theirs += strspn(theirs, " ");
    return *ours ? 0 : !*theirs ? 2 + (strcmp(heading, name) == 0) : *theirs == '(' || *theirs == '[';
}

static bool choose(const gv_text_series *series, const cJSON *wanted, gv_load_role role, int *chosen,
                   GError **error) {
    int best = 0, rival = -1;
    *chosen = -1;
    for (int column = 0; column < series->columns; column++) {
        int score = wanted ? match(series, wanted, column) : likelihood(series, role, column);
        rival = score > best ? -1 : score == best && best > 0 ? column : rival;
        *chosen = score > best ? column : *chosen;
        best = MAX(best, score);
    }
    if (rival < 0 && (!wanted || best > 0))
        return true;
    g_autofree char *name = wanted ? gv_json_print(wanted) : nullptr;
    g_autofree char *trouble =
        rival < 0 ? g_strdup_printf("there is no column %s for the %s", name, roles[role].key)
                  : g_strdup_printf("the %s may be column %d or %d", roles[role].key, *chosen + 1, rival + 1);
    return gv_load_column_fail(series, role, trouble, error);
}

static bool find_unit(const gv_text_series *series, const char *given, gv_load_role role,
                      gv_load_column *found, GError **error) {
    const char *key = roles[role].key, *heading = gv_text_series_heading(series, found->column);
    gv_unit stated = gv_text_series_unit(series, found->column), unit = stated;
    if (given) {
        bool plain = roles[role].measures == GV_MEASURES_STRAIN && gv_word_among(given, "1 - strain");
        unit = plain ? (gv_unit){GV_MEASURES_STRAIN, 1} : gv_unit_named(given);
        if (unit.measures != roles[role].measures)
            return gv_fail(error, GV_ERROR_INVALID, "load.units: \"%s\" is no unit of %s, such as \"%s\"",
                           given, key, roles[role].example);
    }
    if (stated.measures && stated.measures != roles[role].measures)
        return gv_text_table_fail(series->table, -1, error, "column %d (%s) is in no unit of %s",
                                  found->column + 1, heading, key);
    if (stated.measures && stated.factor != unit.factor)
        return gv_text_table_fail(series->table, -1, error,
                                  "column %d (%s) states another unit than the %s of load.units",
                                  found->column + 1, heading, given);
    found->factor = unit.measures ? unit.factor : NAN;
    return true;
}

bool gv_load_column_find(const gv_text_series *series, const gv_settings *settings, gv_load_role role,
                         gv_load_column *found, GError **error) {
    const char *key = roles[role].key;
    *found = (gv_load_column){-1, NAN};
    return choose(series, gv_json_at(gv_settings_json(settings, "load.columns"), key), role, &found->column,
                  error) &&
           (found->column < 0 ||
            find_unit(series, gv_json_string(gv_settings_json(settings, "load.units"), key, nullptr), role,
                      found, error));
}
