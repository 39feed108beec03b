#include "report/section_tensile.h"

#include "report/chart.h"
#include "report/curves.h"
#include "report/html.h"

#include <math.h>

enum { MOST_LINES = 8 };

/* A chart that holds the ends of its own straight lines and marks. */
typedef struct {
    gv_chart_line lines[MOST_LINES];
    float x[MOST_LINES][2], y[MOST_LINES][2];
    int count;
} drawing;

static void add_curve(drawing *chart, const char *name, size_t rows, const float *x, const float *y) {
    chart->lines[chart->count++] = (gv_chart_line){name, rows, .x = x, .y = y};
}

static void add_guide(drawing *chart, const char *name, gv_curve_point from, gv_curve_point to) {
    if (isnan(from.strain + from.stress + to.strain + to.stress))
        return;
    float *x = chart->x[chart->count], *y = chart->y[chart->count];
    x[0] = (float)from.strain;
    y[0] = (float)from.stress;
    x[1] = (float)to.strain;
    y[1] = (float)to.stress;
    chart->lines[chart->count++] = (gv_chart_line){name, 2, .x = x, .y = y, .guide = true};
}

static void add_mark(drawing *chart, const char *name, gv_curve_point point) {
    int index = chart->count;
    add_guide(chart, name, point, point);
    if (chart->count > index)
        chart->lines[index] =
            (gv_chart_line){name, 1, .x = chart->x[index], .y = chart->y[index], .mark = true};
}

/* The elastic line, moved along the strain. */
static void add_slope(drawing *chart, const char *name, const gv_tensile *results, double offset,
                      double stress) {
    double zero = results->fit.zero_strain + offset;
    if (results->fitted)
        add_guide(chart, name, (gv_curve_point){zero, 0},
                  (gv_curve_point){zero + stress / results->fit.modulus, stress});
}

static void draw_engineering(GString *page, const drawing *chart) {
    gv_chart_draw(page, &(gv_chart){"Engineering strain (%)", "Engineering stress (MPa)", 100, 1,
                                    chart->lines, chart->count});
}

static void write_results(GString *page, const gv_elastic_fit *fit, double peak) {
    g_string_append(page, "<div class=\"results\">");
    if (fit) {
        bool giga = fabs(fit->modulus) >= 1000;
        double factor = giga ? 1e-3 : 1;
        gv_html(page, "<div>Young's modulus<b id=\"modulus\" data-mpa=\"%.9g\">%#.4g %s</b>± %.2g %s</div>",
                fit->modulus, fit->modulus * factor, giga ? "GPa" : "MPa", fit->modulus_error * factor,
                giga ? "GPa" : "MPa");
    }
    if (fit && !isnan(fit->poisson))
        gv_html(page, "<div>Poisson's ratio<b id=\"poisson\" data-value=\"%.6g\">%.3f</b>± %.2g</div>",
                fit->poisson, fit->poisson, fit->poisson_error);
    gv_html(page, "<div>Greatest stress<b>%.4g MPa</b>engineering</div></div>\n", peak);
}

static void explain_fit(GString *page, const gv_tensile_input *input, const gv_elastic_fit *fit) {
    if (!fit) {
        g_string_append(page,
                        "<p class=\"warning\">No modulus: the first loading has too few readings in which "
                        "strain follows stress.</p>\n");
        return;
    }
    if (!fit->straight)
        gv_html(page,
                "<p class=\"warning\">The curve is not straight where it was fitted: its slope changes by "
                "%.1f%%, so this is an average. Choose the stretch with report.fit.</p>\n",
                100 * fabs(fit->bend));
    if (fit->modulus < 0)
        g_string_append(page, "<p class=\"warning\">Strain runs against stress: check the force's sign and "
                              "report.axial.</p>\n");
    gv_html(
        page,
        "<p class=\"note\">Least squares over %d readings of “%s” in the first loading, from %.4g to %.4g "
        "MPa. They scatter by %.2g microstrain about the line. %s ",
        fit->points, input->axial, fit->low, fit->high, 1e6 * fit->scatter, input->origin);
    if (input->transverse)
        gv_html(page, "Poisson's ratio is from “%s”.</p>\n", input->transverse);
    else
        g_string_append(page, "Poisson's ratio needs a second gauge at right angles.</p>\n");
}

static void draw_whole(GString *page, const gv_tensile_input *input, const gv_tensile *results, double peak) {
    const gv_tensile_test *test = &input->test;
    drawing chart = {};
    add_curve(&chart, input->axial, test->rows, test->axial, test->stress);
    if (test->transverse)
        add_curve(&chart, input->transverse, test->rows, test->transverse, test->stress);
    add_slope(&chart, "fitted modulus", results, 0, 1.1 * peak);
    add_mark(&chart, "Rm", results->strength);
    if (isnan(results->strength.strain) && test->rows > 0)
        add_guide(&chart, "Rm, reached with no strain reading", (gv_curve_point){0, results->strength.stress},
                  (gv_curve_point){test->axial[MAX(gv_furthest_row(test->axial, test->rows), 0)],
                                   results->strength.stress});
    chart.lines[chart.count - 1].in_range =
        isnan(results->strength.strain) && !isnan(results->strength.stress);
    add_slope(&chart, "Ag", results, results->uniform, results->strength.stress);
    add_guide(&chart, "At", (gv_curve_point){results->fracture.strain, 0}, results->fracture);
    draw_engineering(page, &chart);
}

static void draw_yield(GString *page, const gv_tensile_input *input, const gv_tensile *results) {
    drawing chart = {};
    add_curve(&chart, input->axial, results->yield_end, input->test.axial, input->test.stress);
    add_slope(&chart, "fitted modulus", results, 0, results->strength.stress);
    add_slope(&chart, "0.2% offset", results, GV_PROOF_STRAIN, results->proof.stress);
    add_mark(&chart, "Rp0.2", results->proof);
    add_mark(&chart, "ReH", results->upper_yield);
    add_mark(&chart, "ReL", results->lower_yield);
    g_string_append(page, "<h3>Yielding</h3>\n");
    draw_engineering(page, &chart);
}

/* The first loading as far as it was fitted, with the line through the fitted readings' middle. */
static void draw_poisson(GString *page, const gv_tensile_input *input, const gv_elastic_fit *fit) {
    const gv_tensile_test *test = &input->test;
    double top = fmax(fabs(fit->low), fabs(fit->high)), bottom = fmin(fabs(fit->low), fabs(fit->high));
    double count = 0, zero = 0, furthest = 0;
    size_t rows = 0;
    for (; rows < test->rows && !(fabsf(test->stress[rows]) > top); rows++) {
        double own = test->transverse[rows] + fit->poisson * test->axial[rows];
        if (isnan(own) || !(fabsf(test->stress[rows]) >= bottom))
            continue;
        zero += (own - zero) / ++count;
        furthest = fabsf(test->axial[rows]) > fabs(furthest) ? test->axial[rows] : furthest;
    }
    drawing chart = {};
    add_curve(&chart, input->transverse, rows, test->axial, test->transverse);
    add_guide(&chart, "slope of Poisson's ratio", (gv_curve_point){0, zero},
              (gv_curve_point){furthest, zero - fit->poisson * furthest});
    g_string_append(page, "<h3>Poisson's ratio</h3>\n");
    gv_chart_draw(page,
                  &(gv_chart){"Strain along (%)", "Strain across (%)", 100, 100, chart.lines, chart.count});
}

static void draw_true(GString *page, const gv_tensile_input *input, const gv_tensile *results) {
    enum { STRAIN, STRESS, LAW, PLASTIC, WIDTH, COLUMNS };
    size_t rows = results->uniform_end;
    g_autofree float *all = g_new(float, rows *COLUMNS);
    for (size_t row = 0; row < rows; row++) {
        gv_true_values now = gv_true_values_at(&input->test, results, row);
        bool fitted = expm1(now.plastic) >= results->from && expm1(now.plastic) <= results->to;
        double values[COLUMNS] = {now.strain, now.stress,
                                  fitted ? results->coefficient * pow(now.plastic, results->n) : NAN,
                                  now.plastic, now.plastic_width};
        for (size_t column = 0; column < COLUMNS; column++)
            all[column * rows + row] = (float)values[column];
    }
    gv_chart_line lines[] = {{input->axial, rows, .x = all, .y = all + STRESS * rows},
                             {"power law of n", rows, .x = all, .y = all + LAW * rows, .guide = true}};
    g_string_append(page, "<h3>True stress against true strain</h3>\n");
    gv_chart_draw(page,
                  &(gv_chart){"True strain (%)", "True stress (MPa)", 100, 1, lines, 1 + !isnan(results->n)});
    g_string_append(page, "<p class=\"note\">At constant volume, for the first loading up to the greatest "
                          "force: a neck makes the strain uneven.</p>\n");
    if (isnan(results->r))
        return;
    drawing chart = {};
    double reach = log1p(results->to);
    add_curve(&chart, input->transverse, rows, all + PLASTIC * rows, all + WIDTH * rows);
    add_guide(&chart, "slope of r", (gv_curve_point){},
              (gv_curve_point){reach, -reach * results->r / (1 + results->r)});
    gv_chart_draw(page, &(gv_chart){"True plastic strain along (%)", "True plastic strain across (%)", 100,
                                    100, chart.lines, chart.count});
}

typedef struct {
    const char *key, *label, *unit;
    double value;
    const char *how, *why_not;
} result_row;

/* `page` may be NULL. */
static void tabulate(GString *page, cJSON *tensile, const gv_tensile *results) {
    static const char no_yield[] = "the curve has no yield point";
    const result_row rows[] = {
        {"Rp02_MPa", "Proof strength Rp0.2", " MPa", results->proof.stress,
         "where the elastic line, moved by 0.2%, cuts the curve",
         "no close readings lie on both sides of 0.2% plastic strain"},
        {"ReH_MPa", "Upper yield strength ReH", " MPa", results->upper_yield.stress,
         "the greatest stress before the first fall", no_yield},
        {"ReL_MPa", "Lower yield strength ReL", " MPa", results->lower_yield.stress,
         "the least stress while it yields, after the first transient", no_yield},
        {"Rm_MPa", "Tensile strength Rm", " MPa", results->strength.stress,
         results->peak_passed ? "at the greatest force"
                              : "the loading ended before the force fell, so the strength may be higher",
         "the specimen was not pulled"},
        {"Ag_percent", "Uniform elongation Ag", "%", 100 * results->uniform,
         "the plastic strain at the greatest force", "the strain was not measured at a peak of the force"},
        {"At_percent", "Total elongation At", "%", 100 * results->total,
         results->fracture_seen
             ? "at the last reading before the break, over this gauge's length"
             : "at the last reading, which is taken for the break, over this gauge's length",
         "the strain was not measured up to a break"},
        {"n", "Hardening exponent n", "", results->n,
         "the slope of log true stress against log plastic strain",
         "it needs readings over 3% of uniform plastic strain, beyond the first 2%"},
        {"r", "Plastic strain ratio r", "", results->r,
         "width strain over thickness strain, at constant volume",
         "it needs the same as n, and a gauge at right angles"},
    };
    for (const result_row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        cJSON_AddNumberToObject(tensile, row->key, row->value);
        if (page && isnan(row->value))
            gv_html(page, "<tr><th>%s</th><td>none</td><td class=\"note\">%s</td></tr>\n", row->label,
                    row->why_not);
        else if (page)
            gv_html(
                page,
                "<tr><th>%s</th><td id=\"%s\" class=\"value\">%.4g%s</td><td class=\"note\">%s</td></tr>\n",
                row->label, row->key, row->value, row->unit, row->how);
    }
}

static void add_range(cJSON *object, const char *key, double low, double high) {
    cJSON_AddItemToObject(
        object, key, isnan(low) ? cJSON_CreateNull() : cJSON_CreateDoubleArray((double[]){low, high}, 2));
}

/* cJSON writes NaN as null. */
static void summarise(GString *page, cJSON *summary, const gv_tensile *results) {
    const gv_elastic_fit *fit = results->fitted && results->fit.modulus > 0 ? &results->fit : nullptr;
    cJSON *tensile = cJSON_AddObjectToObject(summary, "tensile");
    cJSON_AddNumberToObject(tensile, "E_GPa", fit ? fit->modulus / 1000 : NAN);
    cJSON_AddNumberToObject(tensile, "poisson", fit ? fit->poisson : NAN);
    tabulate(page, tensile, results);
    cJSON *basis = cJSON_AddObjectToObject(summary, "tensile_basis");
    add_range(basis, "E_range_MPa", fit ? fit->low : NAN, fit ? fit->high : NAN);
    add_range(basis, "n_range_percent", 100 * results->from, 100 * results->to);
    cJSON_AddBoolToObject(basis, "straight", fit && fit->straight);
    cJSON_AddBoolToObject(basis, "peak_passed", results->peak_passed);
    cJSON_AddBoolToObject(basis, "break_seen", results->fracture_seen);
}

void gv_report_no_tensile(cJSON *summary) {
    gv_tensile nothing = gv_tensile_of(&(gv_tensile_test){}, nullptr);
    summarise(nullptr, summary, &nothing);
}

void gv_report_tensile(GString *page, cJSON *summary, const gv_tensile_input *input,
                       const gv_settings *settings) {
    const gv_tensile_test *test = &input->test;
    double range[2], peak = test->stress[MAX(gv_furthest_row(test->stress, test->rows), 0)];
    bool given = gv_json_numbers(gv_settings_json(settings, "report.fit"), 2, range);
    gv_tensile results = gv_tensile_of(test, given ? range : nullptr);
    const gv_elastic_fit *fit = results.fitted ? &results.fit : nullptr;
    write_results(page, fit, peak);
    draw_whole(page, input, &results, peak);
    explain_fit(page, input, fit);
    if (fit && test->transverse && !isnan(fit->poisson))
        draw_poisson(page, input, fit);
    if (isnan(results.strength.stress)) {
        summarise(nullptr, summary, &results);
        return;
    }
    g_string_append(page, "<h2>Tensile results</h2>\n<table class=\"facts\">");
    summarise(page, summary, &results);
    g_string_append(page,
                    "</table>\n<p class=\"note\">The definitions are those of ISO 6892-1. No conformity "
                    "with it is claimed.");
    if (!isnan(results.n))
        gv_html(page, " n and r are fitted from %.3g%% to %.3g%% of plastic strain.", 100 * results.from,
                100 * results.to);
    g_string_append(page, "</p>\n");
    if (isnan(results.proof.stress) && isnan(results.upper_yield.stress) && isnan(results.n))
        return;
    draw_yield(page, input, &results);
    draw_true(page, input, &results);
}
