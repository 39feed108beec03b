#include "compute/dic/outputs.h"

static const struct {
    const char *name, *unit;
} warp_arrays[GV_MAX_PARAMETERS] = {
    [GV_UX] = {"ux", ""},       [GV_VX] = {"vx", ""},       [GV_UY] = {"uy", ""},
    [GV_VY] = {"vy", ""},       [GV_UXX] = {"uxx", "1/px"}, [GV_VXX] = {"vxx", "1/px"},
    [GV_UXY] = {"uxy", "1/px"}, [GV_VXY] = {"vxy", "1/px"}, [GV_UYY] = {"uyy", "1/px"},
    [GV_VYY] = {"vyy", "1/px"},
};

static void *add(const gv_tracker *tracker, gv_array_list *list, const char *name, const char *unit,
                 gv_dtype dtype) {
    const gv_track *track = &tracker->track;
    void *data = gv_arena_alloc(tracker->scene->arena, GV_MEMORY_SHARED, gv_dtype_size(dtype) * track->count);
    if (list)
        gv_array_list_add(list,
                          (gv_array){name, unit, dtype, 2, {track->grid.rows, track->grid.columns}, data});
    return data;
}

static void add_basics(gv_tracker *tracker, gv_array_list *list) {
    gv_report_args *report = &tracker->report;
    report->grey_level = tracker->scene->grey_level;
    report->u = add(tracker, list, "u", "px", GV_F32);
    report->v = add(tracker, list, "v", "px", GV_F32);
    report->zncc = add(tracker, list, "zncc", "", GV_F32);
    report->status = add(tracker, list, "status", "", GV_U8);
    report->uncertainty = add(tracker, list, "uncertainty", "px", GV_F32);
}

static void add_on_request(gv_tracker *tracker, gv_array_list *list, unsigned outputs) {
    gv_report_args *report = &tracker->report;
    for (int k = list ? GV_UX : GV_U; k < 2 * tracker->track.terms && (outputs & GV_OUTPUT_WARP); k++)
        report->warp[k] = add(tracker, list, warp_arrays[k].name, warp_arrays[k].unit, GV_F32);
    if (outputs & GV_OUTPUT_ROTATION)
        report->rotation = add(tracker, list, "rotation", "rad", GV_F32);
    if (outputs & GV_OUTPUT_RESIDUAL)
        report->residual = add(tracker, list, "residual", "", GV_F32);
    if (outputs & GV_OUTPUT_ITERATIONS)
        report->iterations = add(tracker, list, "iterations", "", GV_U8);
    if (outputs & GV_OUTPUT_SUBSET) {
        report->subset = add(tracker, list, "subset", "", GV_U8);
        report->order = add(tracker, list, "order", "", GV_U8);
        report->cut = add(tracker, list, "cut", "px", GV_F32);
    }
    if (outputs & GV_OUTPUT_PIXELS)
        report->pixels = add(tracker, list, "pixels", "", GV_I32);
}

void gv_outputs_for_field(gv_tracker *tracker, const gv_field_params *params, gv_array_list *list) {
    gv_report_args *report = &tracker->report;
    add_basics(tracker, list);
    if (params->strain) {
        report->strain_window = params->strain_window;
        report->measure = params->strain_measure;
        report->exx = add(tracker, list, "exx", "", GV_F32);
        report->eyy = add(tracker, list, "eyy", "", GV_F32);
        report->exy = add(tracker, list, "exy", "", GV_F32);
        report->e1 = add(tracker, list, "e1", "", GV_F32);
        report->e2 = add(tracker, list, "e2", "", GV_F32);
        report->strain_uncertainty = add(tracker, list, "strain_uncertainty", "", GV_F32);
    }
    add_on_request(tracker, list, params->outputs);
}

void gv_outputs_for_scattered(gv_tracker *tracker) {
    add_basics(tracker, nullptr);
    add_on_request(tracker, nullptr,
                   GV_OUTPUT_WARP | GV_OUTPUT_ROTATION | GV_OUTPUT_PIXELS | GV_OUTPUT_SUBSET);
}

gv_warp gv_outputs_warp(const gv_tracker *tracker, int index) {
    gv_warp warp = {};
    for (int k = 0; k < 2 * tracker->track.terms; k++)
        warp.p[k] = tracker->report.warp[k][index] / gv_derivative_factor(k);
    return warp;
}
