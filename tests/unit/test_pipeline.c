/* The pipeline with no engine around it, on images of a known motion. */
#include "cpu/cpu_backend.h"
#include "net/header.h"
#include "pipeline/pipeline.h"
#include "pipeline/staging.h"
#include "schema/quantities.h"
#include "support/known_motion.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 160, HEIGHT = 128 };

#define GAUGES "\"gauges\": [{\"name\": \"a\", \"from\": [30, 64], \"to\": [130, 64]}]"
#define SCALE "\"scale\": {\"from\": [0, 0], \"to\": [100, 0], \"distance\": 25}"

static gv_backend *backend;
static const gv_image_layout layout = {WIDTH, HEIGHT, GV_U8, .stride = WIDTH};

static gv_pipeline *try_make(const char *json, int views, const gv_pipeline *predecessor, GError **error) {
    g_autoptr(cJSON) patch = cJSON_Parse(json);
    g_autoptr(gv_settings) defaults = gv_settings_defaults();
    g_autoptr(gv_settings) settings = gv_settings_patch(defaults, patch, nullptr);
    g_assert_nonnull(settings);
    gv_pipeline_spec spec = {backend, settings, &layout, views, .positions = true};
    return gv_pipeline_new(&spec, predecessor, error);
}

static gv_pipeline *make(const char *json, const gv_pipeline *predecessor) {
    GError *error = nullptr;
    gv_pipeline *pipeline = try_make(json, 1, predecessor, &error);
    g_assert_no_error(error);
    return pipeline;
}

/* View n is stretched n + 1 times as much. */
static gv_stage_input show(gv_staging *staging, int views, double strain) {
    static uint8_t pixels[GV_MAX_VIEWS][WIDTH * HEIGHT];
    static int64_t seq;
    gv_image images[GV_MAX_VIEWS];
    for (int view = 0; view < views; view++) {
        images[view] = (gv_image){layout, pixels[view]};
        gv_motion_render(&images[view], &(gv_motion){.stretch = {(view + 1) * strain}}, &(gv_look){});
    }
    g_assert_true(gv_staging_load(staging, images, views, nullptr));
    seq++;
    return (gv_stage_input){staging->views, staging->queue, seq, .frame_id = (uint64_t)seq};
}

static void take_reference(gv_pipeline *pipeline, gv_staging *staging) {
    gv_stage_input input = show(staging, pipeline->views, 0);
    g_assert_true(gv_pipeline_set_reference(pipeline, GV_ALL_STAGES, &input.views, 1, nullptr));
}

static const gv_result *measure(gv_pipeline *pipeline, gv_staging *staging, gv_stage_id maker,
                                double strain) {
    gv_stage_input input = show(staging, pipeline->views, strain);
    const gv_result *results[GV_RESULT_COUNT];
    g_assert_true(gv_pipeline_process(pipeline, &input, results, nullptr));
    return results[maker];
}

static const void *data_of(const gv_result *result, const char *name) {
    const gv_array *array = gv_array_list_find(&result->arrays, name);
    g_assert_nonnull(array);
    return array->data;
}

static float first(const gv_result *result, const char *name) {
    return *(const float *)data_of(result, name);
}

static void test_every_array_is_described_and_has_its_quantity(void) {
    g_autoptr(gv_pipeline) pipeline =
        make("{\"pipeline\": [\"sobel\", \"correlation\", \"strain\", \"gauges\", \"match\"], " GAUGES
             ", " SCALE ", \"sobel.gradients\": true, \"correlation\": {\"model\": \"quadratic\", "
             "\"sectors\": [{\"rectangle\": "
             "[40, 40, 60, 40]}], \"outputs\": [\"warp\", \"rotation\", \"residual\", \"iterations\", "
             "\"pixels\", \"subset\"]}, \"axes.y_up\": true, "
             "\"derive.quantities\": [\"magnitude\", \"von_mises\", \"direction\", \"rate\", \"increment\"], "
             "\"probes\": [{\"name\": \"a\", \"line\": [[40, 40], [90, 60]]}]}",
             nullptr);
    g_auto(gv_staging) staging = {.backend = backend};
    take_reference(pipeline, &staging);
    for (gv_stage_id maker = 0; maker < (int)GV_RESULT_COUNT; maker++) {
        const gv_result *result = measure(pipeline, &staging, maker, 0.004),
                        *described = pipeline->described[maker];
        g_autofree const char **names = gv_quantity_names(maker, 0);
        int unscaled_only = maker == GV_STAGE_FIELD ? 2 : 0; /* axes_x and axes_y */
        g_assert_cmpint(result->arrays.count + unscaled_only, ==, g_strv_length((char **)names));
        g_assert_cmpint(result->arrays.count, ==, described->arrays.count);
        g_assert_cmpuint(result->derived, ==, described->derived);
        /* A recording leaves out what is derived, and adds four columns. */
        g_assert_cmpint(result->arrays.count - __builtin_popcountll(result->derived), <=,
                        GV_ARRAY_LIST_MAX - 4);
        for (int i = 0; i < result->arrays.count; i++) {
            const gv_array *array = &result->arrays.items[i];
            const gv_quantity *quantity = gv_quantity_find(maker, array->name);
            g_assert_nonnull(quantity);
            g_assert_cmpstr(array->unit, ==,
                            g_str_equal(array->name, quantity->name) ? quantity->unit : "mm");
            g_assert_cmpstr(array->name, ==, described->arrays.items[i].name);
            g_assert_cmpuint(gv_array_bytes(array), <=, gv_array_bytes(&described->arrays.items[i]));
            g_assert_cmpint(result->derived >> i & 1, ==,
                            quantity->derivation ||
                                g_regex_match_simple("_mm$|^probe_|^image_", array->name, 0, 0));
        }
    }
}

static void test_a_successor_shares_what_a_change_leaves(void) {
    g_auto(gv_staging) staging = {.backend = backend};
    g_autoptr(gv_pipeline) before = make("{" GAUGES "}", nullptr);
    take_reference(before, &staging);
    g_autoptr(gv_pipeline) after = make("{" GAUGES ", " SCALE ", \"correlation.step\": 7}", before);
    g_assert_cmpuint(after->fresh, ==, 1U << GV_STAGE_FIELD);
    g_assert_cmpuint(gv_pipeline_lacking(after, GV_ALL_STAGES, 1), ==, 1U << GV_STAGE_FIELD);
    g_clear_pointer(&before, gv_pipeline_free);
    gv_stage_input input = show(&staging, 1, 0.01);
    const gv_result *gauges = gv_pipeline_run(after, GV_STAGE_GAUGES, &input, nullptr);
    g_assert_cmpfloat_with_epsilon(first(gauges, "strain"), 0.01, 2e-4);
    g_assert_cmpfloat_with_epsilon(first(gauges, "length_mm"), 25.25, 0.005);
}

static int64_t cycles_after(gv_pipeline *pipeline, gv_staging *staging, int count) {
    const gv_result *result = nullptr;
    for (int half = 0; half < 2 * count; half++)
        result = measure(pipeline, staging, GV_STAGE_GAUGES, half % 2 ? 0 : 0.01);
    return *(const int64_t *)data_of(result, "cycles");
}

static void test_cycle_counts_outlive_a_change_and_a_process(void) {
    static const char settings[] = "{\"pipeline\": [\"gauges\"], " GAUGES "}";
    g_auto(gv_staging) staging = {.backend = backend};
    g_autoptr(gv_pipeline) before = make(settings, nullptr);
    take_reference(before, &staging);
    measure(before, &staging, GV_STAGE_GAUGES, 0);
    g_assert_cmpint(cycles_after(before, &staging, 2), ==, 2);

    g_autoptr(gv_pipeline) after = make(settings, before);
    g_assert_true(gv_pipeline_inherit(after, before));
    g_assert_cmpint(cycles_after(after, &staging, 1), ==, 3);

    g_autoptr(GBytes) state = gv_fatigue_stage.save(after->stages[GV_STAGE_FATIGUE]->self, nullptr);
    g_autoptr(gv_pipeline) resumed = make(settings, nullptr);
    take_reference(resumed, &staging);
    g_assert_true(gv_fatigue_stage.restore(resumed->stages[GV_STAGE_FATIGUE]->self, state, nullptr));
    g_assert_cmpint(cycles_after(resumed, &staging, 1), ==, 4);

    gv_pipeline_notify(resumed, GV_NOTICE_NEW_TEST);
    measure(resumed, &staging, GV_STAGE_GAUGES, 0);
    g_assert_cmpint(cycles_after(resumed, &staging, 1), ==, 1);
}

static void test_a_frame_may_have_several_views(void) {
    g_autoptr(GError) error = nullptr;
    g_auto(gv_staging) staging = {.backend = backend};
    g_autoptr(gv_pipeline) pipeline = try_make("{" GAUGES "}", 2, nullptr, nullptr);
    take_reference(pipeline, &staging);
    g_assert_cmpfloat_with_epsilon(first(measure(pipeline, &staging, GV_STAGE_GAUGES, 0.01), "strain"), 0.01,
                                   2e-4);
    const gv_frame *const *frames = staging.views.frames;
    g_assert_cmpint(memcmp(frames[0]->luminance, frames[1]->luminance, WIDTH), !=, 0);

    gv_stage_input lone = show(&staging, 1, 0);
    const gv_result *results[GV_RESULT_COUNT];
    g_assert_false(gv_pipeline_process(pipeline, &lone, results, &error));
    g_assert_error(error, GV_ERROR, GV_ERROR_INVALID);
    g_assert_null(try_make("{}", GV_MAX_VIEWS + 1, nullptr, nullptr));
}

static void test_a_blank_result_reads_nan_in_every_unit(void) {
    g_autoptr(gv_pipeline) pipeline =
        make("{\"pipeline\": [\"gauges\", \"match\"], " GAUGES ", " SCALE "}", nullptr);
    const gv_result *gauges = gv_pipeline_blank(pipeline, GV_STAGE_GAUGES, &(gv_stage_input){});
    g_assert_true(isnan(first(gauges, "strain")) && isnan(first(gauges, "length_mm")));
    g_assert_cmpint(*(const uint8_t *)data_of(gauges, "status"), !=, GV_STATUS_OK);
    g_assert_null(gv_pipeline_blank(pipeline, GV_STAGE_MATCHES, &(gv_stage_input){}));
}

static void test_attributes_become_json(void) {
    gv_attributes list = {};
    gv_attributes_add_int(&list, "grid.x0", -3);
    gv_attributes_add_number(&list, "grid.step", 0.5);
    gv_attributes_add_bool(&list, "grids.on", true);
    gv_attributes_add_number(&list, "lost", INFINITY);
    gv_attributes_add(&list, (gv_attribute){"time_s", GV_ATTRIBUTE_SECONDS, .number = 31536000.000001});
    gv_attributes_add_texts(&list, "names", GV_CHOICES("a\"b", "c"));
    gv_attributes_add_numbers(&list, "size.both", 2, (double[]){4, 5});
    g_autoptr(GString) text = g_string_new(nullptr);
    gv_header_append_attributes(text, &list);
    g_assert_cmpstr(text->str, ==,
                    ",\"grid\":{\"x0\":-3,\"step\":0.5},\"grids\":{\"on\":true},\"lost\":null,"
                    "\"time_s\":31536000.000001,\"names\":[\"a\\\"b\",\"c\"],\"size\":{\"both\":[4,5]}");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    backend = gv_cpu_backend_new(2, nullptr);
    g_test_add_func("/pipeline/quantities", test_every_array_is_described_and_has_its_quantity);
    g_test_add_func("/pipeline/successor", test_a_successor_shares_what_a_change_leaves);
    g_test_add_func("/pipeline/cycles", test_cycle_counts_outlive_a_change_and_a_process);
    g_test_add_func("/pipeline/views", test_a_frame_may_have_several_views);
    g_test_add_func("/pipeline/blank", test_a_blank_result_reads_nan_in_every_unit);
    g_test_add_func("/pipeline/attributes", test_attributes_become_json);
    int status = g_test_run();
    gv_backend_free(backend);
    return status;
}
