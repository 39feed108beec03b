/* Code that a supported compiler gets wrong without the flags of config/make/toolchain.mk. */
#include "compute/common.h"

#include <glib.h>

[[gnu::noinline]] static int one_if_negative_up_to(int index, int most) {
    return index < 0 ? gv_min(most, 1) : gv_min(index, most);
}

static void test_choice_between_minima(void) {
    const int expected[] = {1, 1, 0, 1, 2, 2};
    for (volatile int index = -2, most = 2; index <= 3; index++)
        g_assert_cmpint(one_if_negative_up_to(index, most), ==, expected[index + 2]);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/compiler/choice-between-minima", test_choice_between_minima);
    return g_test_run();
}
