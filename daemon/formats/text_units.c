#include "formats/text_units.h"

#include "base/words.h"
#include "formats/text_times.h"

#include <math.h>
#include <string.h>

constexpr double POUND = 4.4482216152605;
constexpr double PSI = POUND / (25.4 * 25.4);

/* In lower case. U+FFFD stands where a ² or a µ was not UTF-8. */
static const struct {
    const char *names;
    gv_unit unit;
} units[] = {
    {"n newton newtons", {GV_MEASURES_FORCE, 1}},
    {"kn kilonewton kilonewtons", {GV_MEASURES_FORCE, 1e3}},
    {"dan", {GV_MEASURES_FORCE, 10}},
    {"cn", {GV_MEASURES_FORCE, 0.01}},
    {"lbf lb lbs", {GV_MEASURES_FORCE, POUND}},
    {"kip kips klbf", {GV_MEASURES_FORCE, 1e3 * POUND}},
    {"kgf", {GV_MEASURES_FORCE, 9.80665}},
    {"gf", {GV_MEASURES_FORCE, 9.80665e-3}},
    {"mpa n/mm2 n/mm^2 n/mm\uFFFD", {GV_MEASURES_STRESS, 1}},
    {"gpa kn/mm2 kn/mm^2 kn/mm\uFFFD", {GV_MEASURES_STRESS, 1e3}},
    {"kpa", {GV_MEASURES_STRESS, 1e-3}},
    {"pa", {GV_MEASURES_STRESS, 1e-6}},
    {"psi", {GV_MEASURES_STRESS, PSI}},
    {"ksi", {GV_MEASURES_STRESS, 1e3 * PSI}},
    {"% percent pct", {GV_MEASURES_STRAIN, 0.01}},
    {"mm/mm m/m in/in ratio", {GV_MEASURES_STRAIN, 1}},
    {"mm/m ‰", {GV_MEASURES_STRAIN, 1e-3}},
    {"μm/m um/m \uFFFDm/m με ue μe microstrain μstrain ustrain", {GV_MEASURES_STRAIN, 1e-6}},
    {"mm cm m μm um \uFFFDm in inch v mv volt volts mv/v n/s kn/s mpa/s %/s 1/s mm/s mm/min n/mm kn/mm nm °c",
     {GV_MEASURES_OTHER, 1}},
};

gv_unit gv_unit_named(const char *text) {
    g_autofree char *plain = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    g_strstrip(g_strdelimit(plain, "()[]{}", ' '));
    if (strcmp(plain, "mN") == 0 || strcmp(plain, "MN") == 0)
        return (gv_unit){GV_MEASURES_FORCE, *plain == 'm' ? 1e-3 : 1e6};
    g_autofree char *lower = g_utf8_strdown(plain, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (gv_word_among(lower, units[i].names))
            return units[i].unit;
    /* S is DaVis's strain. */
    double seconds = strpbrk(plain, " /_") || strcmp(plain, "S") == 0 ? NAN : gv_heading_seconds(plain);
    return (gv_unit){isnan(seconds) ? GV_MEASURES_UNKNOWN : GV_MEASURES_TIME, seconds};
}

gv_unit gv_unit_in_heading(const char *heading) {
    g_autoptr(GString) text = g_string_new(heading);
    g_string_replace(text, "kilo ", "kilo", 0);
    g_string_replace(text, "Kilo ", "kilo", 0);
    g_auto(GStrv) parts = g_strsplit_set(text->str, " ()[]{}_,;:\n", -1);
    /* A unit follows the name, so the last one counts. */
    for (guint i = g_strv_length(parts); i-- > 0;) {
        gv_unit unit = gv_unit_named(parts[i]);
        const char *slash = strchr(parts[i], '/');
        if (!unit.measures && slash)
            unit = gv_unit_named(slash + 1);
        if (unit.measures)
            return unit;
    }
    return (gv_unit){GV_MEASURES_UNKNOWN, NAN};
}
