#include "support/sources.h"

#include <string.h>

constexpr int64_t patience_ns = 60000000000;

gv_source *gv_test_source_open(const char *patch) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(cJSON) json = gv_json_parse(patch, strlen(patch), &error);
    g_assert_no_error(error);
    g_autoptr(gv_settings) defaults = gv_settings_defaults();
    g_autoptr(gv_settings) settings = gv_settings_patch(defaults, json, &error);
    g_assert_no_error(error);
    gv_source_params params = gv_source_params_from_settings(settings, nullptr);
    gv_source *source = gv_source_open(&params, &error);
    g_assert_no_error(error);
    return source;
}

gv_capture gv_test_source_await(gv_source *source, gv_source_event wanted) {
    for (;;) {
        g_autoptr(GError) error = nullptr;
        gv_capture capture = {};
        gv_source_event event = gv_source_next(source, patience_ns, &capture, &error);
        if (error)
            g_test_message("%s", error->message);
        if (event == wanted)
            return capture;
        g_assert_cmpint(event, !=, GV_SOURCE_IDLE);
        g_assert_cmpint(event, !=, GV_SOURCE_FRAME);
        g_assert_cmpint(event, !=, GV_SOURCE_END);
    }
}

gv_source_info gv_test_source_start(gv_source *source, int count) {
    gv_source_info info;
    while (!gv_source_describe(source, &info))
        gv_test_source_await(source, GV_SOURCE_LAYOUT);
    g_assert_true(gv_source_start(source, nullptr, count, nullptr));
    return info;
}
