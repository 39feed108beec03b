/* A configuration file, and the same text as a --set option. What loads must load again once written out. */
#include "fuzz/fuzz.h"
#include "schema/settings.h"

static void check_round_trip(const gv_settings *defaults, const gv_settings *settings) {
    g_autoptr(cJSON) written = gv_settings_to_json(settings);
    g_autoptr(GError) error = nullptr;
    g_autoptr(gv_settings) again = gv_settings_patch(defaults, written, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(gv_settings_cost(settings, again), ==, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static gv_settings *defaults;
    if (!defaults)
        defaults = gv_settings_defaults();
    g_autoptr(GError) error = nullptr;
    g_autoptr(gv_settings) loaded = gv_settings_gather(defaults, gv_fuzz_file(data, size), nullptr, &error);
    gv_fuzz_check_outcome(loaded, error);
    if (loaded)
        check_round_trip(defaults, loaded);

    g_clear_error(&error);
    g_autofree char *assignment = g_strndup((const char *)data, size);
    g_autoptr(gv_settings) assigned =
        gv_settings_gather(defaults, nullptr, (char *[]){assignment, nullptr}, &error);
    g_assert_true(!assigned != !error);
    return 0;
}
