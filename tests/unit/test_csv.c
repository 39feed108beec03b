/* The fast number formatter against the C library's. */
#include "formats/csv.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

static char *format(float value) {
    g_autofree gv_csv_cell *cell = g_new(gv_csv_cell, 1);
    gv_csv_numbers(&value, 1, cell);
    g_assert_cmpint(cell->length, <=, GV_CSV_TEXT_MAX);
    return g_strndup(cell->text, cell->length);
}

static void test_spelling(void) {
    static const struct {
        float value;
        const char *text;
    } cases[] = {
        {0.0F, "0"},
        {-0.0F, "0"},
        {NAN, "nan"},
        {-NAN, "nan"},
        {-INFINITY, "-inf"},
        {1, "1"},
        {2440, "2440"},
        {-0.5F, "-0.5"},
        {0.1F, "0.1"},
        {9999999, "9999999"},
        {1e7F, "1e+07"},
        {0.99999999F, "1"},
        {1.25e-5F, "0.0000125"},
        {-1.5e-9F, "-1.5e-09"},
        {FLT_MAX, "3.402823e+38"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = format(cases[i].value);
        g_assert_cmpstr(text, ==, cases[i].text);
    }
}

static void test_seven_digits(void) {
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int i = 0; i < 300000; i++) {
        guint32 bits = g_rand_int(chance);
        float value = 0;
        memcpy(&value, &bits, sizeof value);
        if (i % 2)
            value = (float)(g_rand_double_range(chance, -1, 1) * pow(10, i % 17 - 8));
        if (!isfinite(value) || value == 0)
            continue;
        g_autofree char *text = format(value);
        char *end = nullptr;
        double last_digit = pow(10, floor(log10(fabsf(value))) - 6);
        g_assert_cmpfloat(fabs(g_ascii_strtod(text, &end) - value), <=, 0.500001 * last_digit);
        g_assert_cmpstr(end, ==, "");
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/csv/spelling", test_spelling);
    g_test_add_func("/csv/seven-digits", test_seven_digits);
    return g_test_run();
}
