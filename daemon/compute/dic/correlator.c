#include "compute/dic/correlator.h"

#include "compute/dic/advice.h"
#include "compute/dic/outputs.h"
#include "compute/dic/sectors.h"

struct gv_correlator {
    gv_series series;
    gv_sectors *sectors;
    gv_field field;
};

static bool build(gv_correlator *correlator, gv_backend *backend, const gv_field_params *params,
                  const gv_frame_shape *shape, GError **error) {
    gv_series *series = &correlator->series;
    gv_field *field = &correlator->field;
    g_auto(gv_bitmap) specimen = {};
    g_auto(gv_patch_set) set = gv_patch_set_new();
    if (!gv_region_draw(&params->region, shape->width, shape->height, &specimen, error) ||
        !gv_patch_set_lay_grid(&set, &specimen, params, shape, error) ||
        !gv_scene_init(&series->scene, backend, GV_PURPOSE_CORRELATION, &params->solver, params->description,
                       shape, error) ||
        !gv_series_add(series, &set, error))
        return false;
    field->grid = set.grid;
    field->gauge_size =
        params->strain
            ? (float)((params->strain_window - 1) * params->step + gv_usual_subset(&params->solver))
            : 0;
    gv_outputs_for_field(&series->trackers[0], params, &field->points);
    if (params->sector_group_count > 0) {
        correlator->sectors = gv_sectors_new(series, params, &specimen, &field->sectors, error);
        if (!correlator->sectors)
            return false;
    }
    return gv_arena_check(series->scene.arena, error);
}

gv_correlator *gv_correlator_new(gv_backend *backend, const gv_field_params *params,
                                 const gv_frame_shape *shape, GError **error) {
    gv_correlator *correlator = g_new0(gv_correlator, 1);
    if (!build(correlator, backend, params, shape, error))
        g_clear_pointer(&correlator, gv_correlator_free);
    return correlator;
}

void gv_correlator_free(gv_correlator *correlator) {
    if (!correlator)
        return;
    gv_sectors_free(correlator->sectors);
    gv_scene_clear(&correlator->series.scene);
    g_free(correlator);
}

bool gv_correlator_set_reference(gv_correlator *correlator, const gv_frame *frame, GError **error) {
    return gv_series_set_reference(&correlator->series, frame, error);
}

void gv_correlator_look_ahead(gv_correlator *correlator, const gv_frame *frame) {
    gv_series *series = &correlator->series;
    series->begun = false;
    /* The solve meets any error again, and reports it. */
    if (frame && gv_backend_has_gpu(gv_queue_backend(series->scene.queue)))
        gv_series_begin(series, frame, nullptr, 0, nullptr);
}

bool gv_correlator_solve(gv_correlator *correlator, const gv_frame *frame, GError **error) {
    gv_series *series = &correlator->series;
    gv_field *field = &correlator->field;
    if (!gv_series_solve(series, frame, error))
        return false;
    if (correlator->sectors)
        gv_sectors_update(correlator->sectors);
    field->measurable = field->ok = 0;
    for (int i = 0; i < series->tracker_count; i++) {
        field->measurable += series->trackers[i].tally[GV_TALLY_USABLE];
        field->ok += series->trackers[i].tally[GV_TALLY_OK];
    }
    field->advice = gv_advice_for(&series->trackers[0]);
    field->reference_updated = gv_series_decayed(series);
    field->recovered = series->trackers[0].recovered;
    return true;
}

const gv_field *gv_correlator_field(const gv_correlator *correlator) {
    return &correlator->field;
}

GBytes *gv_correlator_save(gv_correlator *correlator, GError **error) {
    return gv_series_save(&correlator->series, nullptr, 0, error);
}

bool gv_correlator_restore(gv_correlator *correlator, GBytes *state, GError **error) {
    return gv_series_restore(&correlator->series, state, nullptr, 0, error);
}
