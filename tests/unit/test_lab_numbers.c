/* The modulus fit, the cycle counter and the spool, on made-up data with known answers. */
#include "pipeline/stages/cycles.h"
#include "report/elastic.h"
#include "sink/record/spool.h"

#include <math.h>
#include <string.h>

enum { ROWS = 4000, TRIALS = 60 };

static double gaussian(GRand *random) {
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * M_PI * g_rand_double(random));
}

/* Ramberg and Osgood's curve, with slack at the start, in tension or compression, then unloaded. */
static void test_modulus(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static float stress[ROWS], axial[ROWS], transverse[ROWS];
    for (int trial = 0; trial < TRIALS; trial++) {
        double modulus = g_rand_double_range(random, 60e3, 210e3),
               proof = modulus * g_rand_double_range(random, 2e-3, 6e-3);
        double peak = proof * g_rand_double_range(random, 0.8, 1.3), sign = trial % 2 ? 1 : -1;
        for (int row = 0; row < ROWS; row++) {
            double reached = peak * fmin(row / (0.8 * ROWS), 1),
                   load = fmin(reached, peak * (ROWS - row) / (0.2 * ROWS));
            double plastic = 0.002 * pow(reached / proof, 15), slack = 1e-4 * fmin(load / (0.03 * peak), 1);
            stress[row] = row % 97 ? (float)(sign * load) : NAN;
            axial[row] = (float)(sign * (load / modulus + plastic + slack) + 1e-5 * gaussian(random));
            transverse[row] = (float)(-sign * (0.3 * load / modulus + plastic / 2) + 1e-5 * gaussian(random));
        }
        gv_elastic_fit fit;
        g_assert_true(gv_elastic_fit_of(&(gv_tensile_test){ROWS, stress, axial, transverse}, nullptr, &fit));
        g_assert_true(fit.straight);
        g_assert_cmpfloat_with_epsilon(fit.modulus / modulus, 1, 0.01);
        g_assert_cmpfloat_with_epsilon(fit.poisson, 0.3, 0.01);
    }
}

static void test_no_modulus(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    static float stress[ROWS], noise[ROWS], rubber[ROWS];
    for (int row = 0; row < ROWS; row++) {
        stress[row] = (float)row;
        noise[row] = (float)(1e-5 * gaussian(random));
        rubber[row] = sqrtf((float)row);
    }
    gv_elastic_fit fit;
    g_assert_false(gv_elastic_fit_of(&(gv_tensile_test){ROWS, stress, noise, nullptr}, nullptr, &fit));
    g_assert_false(gv_elastic_fit_of(&(gv_tensile_test){4, stress, stress, nullptr}, nullptr, &fit));
    g_assert_true(gv_elastic_fit_of(&(gv_tensile_test){ROWS, stress, rubber, nullptr}, nullptr, &fit));
    g_assert_false(fit.straight);
    g_assert_true(
        gv_elastic_fit_of(&(gv_tensile_test){ROWS, stress, rubber, nullptr}, (double[]){390, 410}, &fit));
    g_assert_cmpfloat_with_epsilon(fit.modulus, 40, 0.1);
}

static void test_cycles(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < TRIALS; trial++) {
        int count = g_rand_int_range(random, 2, 50), period = 2 * g_rand_int_range(random, 8, 100);
        double sign = trial % 2 ? 1 : -1;
        gv_cycles cycles = gv_cycles_start();
        for (int i = 0; i <= count * period; i++) {
            double value = sign * (1 - cos(2 * M_PI * i / period)) + 0.01 * gaussian(random);
            gv_cycles_add(&cycles, i % 31 == 30 ? NAN : (float)value, 0.12F);
        }
        g_assert_cmpint(gv_cycles_count(&cycles), ==, count);
        g_assert_cmpfloat_with_epsilon(cycles.peak, 1 + sign, 0.12);
        g_assert_cmpfloat_with_epsilon(cycles.valley, sign - 1, 0.12);
    }
}

static void test_spool(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    gv_spool *spool = gv_spool_new(1 << 14, 0, nullptr);
    int64_t put = 0, taken = 0, refused = 0;
    while (taken < 20000) {
        size_t size = g_rand_int_range(random, 1, 3000);
        gv_spool_item *item = g_rand_boolean(random) ? gv_spool_peek(spool) : nullptr;
        if (item) {
            g_assert_cmpint(item->to.key.seq, ==, taken);
            g_assert_true(item->bytes[0] == (uint8_t)taken && item->bytes[item->size - 1] == (uint8_t)taken);
            gv_spool_pop(spool);
            taken++;
        } else if ((item = gv_spool_reserve(spool, size, 0, false))) {
            memset(item->bytes, (uint8_t)put, size);
            item->to.key.seq = put++;
            gv_spool_publish(spool, item);
        } else {
            g_assert_cmpuint(gv_spool_used(spool), >, 1 << 13);
            refused++;
        }
    }
    g_assert_cmpint(refused, >, 0);
    gv_spool_free(spool);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/lab/modulus/of-metals", test_modulus);
    g_test_add_func("/lab/modulus/of-noise-and-rubber", test_no_modulus);
    g_test_add_func("/lab/cycles", test_cycles);
    g_test_add_func("/lab/spool", test_spool);
    return g_test_run();
}
