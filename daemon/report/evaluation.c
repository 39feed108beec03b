#include "report/evaluation.h"

#include "schema/evaluation.h"

gv_evaluation *gv_evaluation_new(const gv_stored_test *stored, GError **error) {
    g_autoptr(gv_evaluation) test = g_new0(gv_evaluation, 1);
    test->stored = *stored;
    test->dimensions = gv_dimensions_new(stored->settings, stored->document);
    if (!gv_timing_read(&test->timing, stored->recording, error))
        return nullptr;
    test->fields = gv_fields_new(&test->timing, test->dimensions);
    test->curves = gv_curves_read(&test->timing, stored->settings, test->dimensions, stored->feed, error);
    return test->curves ? g_steal_pointer(&test) : nullptr;
}

void gv_evaluation_free(gv_evaluation *test) {
    g_clear_pointer(&test->curves, gv_curves_free);
    g_clear_pointer(&test->fields, gv_fields_free);
    gv_dimensions_free(test->dimensions);
    g_free(test);
}

bool gv_field_picture_read(gv_field_picture *picture, const gv_evaluation *test, int64_t row,
                           GError **error) {
    const gv_stored_field *field = gv_fields_read(test->fields, row, error);
    g_autofree char *name = nullptr;
    gv_image image;
    bool own = false;
    if (!field || !gv_recording_name(test->stored.recording, field->key, &name, error) ||
        !gv_frame_image(test->stored.recording, test->stored.originals, field->key, &image, &own, error))
        return false;
    GString *caption = g_string_new(name);
    if (!name)
        g_string_printf(caption, "frame %" G_GINT64_FORMAT, field->key.seq);
    if (!isnan(field->seconds))
        g_string_append_printf(caption, ", %.*g s", fabs(field->seconds) < 1e3 ? 4 : 7, field->seconds);
    *picture = (gv_field_picture){{.settings = field->settings,
                                   .backdrop = gv_backdrop_new(&image),
                                   .deformed = own,
                                   .grid = &field->field.grid,
                                   .arrays = &field->result.arrays,
                                   .caption = g_string_free(caption, false)},
                                  field->key};
    g_free(image.data);
    return true;
}

void gv_field_picture_clear(gv_field_picture *picture) {
    g_free((gv_backdrop *)picture->overlay.backdrop);
    g_free((char *)picture->overlay.caption);
}

bool gv_stored_test_align(const gv_stored_test *stored, GError **error) {
    gv_alignment alignment = (gv_alignment)gv_settings_choice(stored->settings, "load.align");
    if (!stored->feed || alignment == GV_ALIGN_OFFSET)
        return true;
    gv_stored_test unloaded = *stored;
    unloaded.feed = nullptr;
    g_autoptr(gv_evaluation) test = gv_evaluation_new(&unloaded, error);
    int axial = -1;
    if (!test || !gv_curves_axial(test->curves, stored->settings, &axial, error))
        return false;
    if (axial < 0 || !gv_timing_known(&test->timing))
        return gv_fail(error, GV_ERROR_INVALID, "load.align: needs %s",
                       axial < 0 ? "a gauge along the load"
                                 : "frames with times; source.times gives them some");
    const gv_curves *curves = test->curves;
    return gv_load_feed_align(
        stored->feed, alignment,
        &(gv_strain_history){curves->rows, curves->time, gv_curve_at(curves->gauges, axial)->values}, error);
}
