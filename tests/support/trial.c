#include "support/trial.h"

#include "support/backends.h"

#include <math.h>

gv_field_params gv_trial_defaults(void) {
    return (gv_field_params){.solver = GV_SOLVER_DEFAULTS, .step = 10, .strain = true, .strain_window = 5};
}

gv_trial gv_trial_new(gv_backend *backend, const gv_field_params *params, gv_image_layout layout) {
    GError *error = nullptr;
    gv_trial trial = {.backend = backend,
                      .queue = gv_test_queue(backend),
                      .image = {layout, g_malloc0(gv_layout_bytes(&layout))}};
    trial.frame = gv_frame_new(backend, &layout, layout.colour != GV_COLOUR_MONO, &error);
    g_assert_no_error(error);
    if (params) {
        trial.params = *params;
        trial.correlator = gv_correlator_new(backend, params, &trial.frame->shape, &error);
        g_assert_no_error(error);
        trial.field = gv_correlator_field(trial.correlator);
    }
    return trial;
}

void gv_trial_clear(gv_trial *trial) {
    gv_correlator_free(trial->correlator);
    gv_frame_free(trial->frame);
    gv_queue_free(trial->queue);
    g_free(trial->image.data);
}

const gv_frame *gv_trial_stage(gv_trial *trial) {
    gv_frame_stage(trial->queue, trial->frame, &trial->image, GV_MEMORY_HOST);
    gv_test_wait(trial->queue);
    return trial->frame;
}

static void render(gv_trial *trial, gv_motion motion, gv_look look) {
    look.noise_seed = trial->frames++;
    trial->motion = motion;
    gv_motion_render(&trial->image, &motion, &look);
}

const gv_frame *gv_trial_render(gv_trial *trial, gv_motion motion, gv_look look) {
    render(trial, motion, look);
    return gv_trial_stage(trial);
}

void gv_trial_reference_image(gv_trial *trial) {
    GError *error = nullptr;
    gv_correlator_set_reference(trial->correlator, gv_trial_stage(trial), &error);
    g_assert_no_error(error);
}

void gv_trial_reference(gv_trial *trial, gv_look look) {
    render(trial, (gv_motion){}, look);
    gv_trial_reference_image(trial);
}

gv_verdict gv_trial_solve_image(gv_trial *trial) {
    GError *error = nullptr;
    gv_correlator_look_ahead(trial->correlator, gv_trial_stage(trial));
    gv_correlator_solve(trial->correlator, trial->frame, &error);
    g_assert_no_error(error);
    gv_verdict verdict = gv_field_verdict(trial->field, &trial->params, &trial->image.layout, &trial->motion);
    g_test_message("frame %u: %d ok, %d of %d in view measured, worst %.4f, rms %.4f of %.4f claimed%s%s",
                   trial->frames, verdict.ok, verdict.measured, verdict.in_view, verdict.worst, verdict.rms,
                   verdict.uncertainty, trial->field->reference_updated ? ", updated" : "",
                   trial->field->recovered ? ", recovered" : "");
    return verdict;
}

gv_verdict gv_trial_solve(gv_trial *trial, gv_motion motion, gv_look look) {
    render(trial, motion, look);
    return gv_trial_solve_image(trial);
}

const void *gv_test_array(const gv_array_list *list, const char *name) {
    const gv_array *array = gv_array_list_find(list, name);
    g_assert_nonnull(array);
    return array->data;
}

/* The point's place in the other image: the frame, or for an Eulerian point the reference. */
static void counterpart(const gv_field_params *params, const gv_motion *motion, double x, double y,
                        double other[2]) {
    if (params->description == GV_EULERIAN)
        gv_motion_undo(motion, (double[]){x, y}, other);
    else
        gv_motion_apply(motion, (double[]){x, y}, other);
}

static bool in_view(const gv_field_params *params, const gv_image_layout *layout, const gv_motion *motion,
                    int x, int y) {
    int half = gv_usual_subset(&params->solver) / 2;
    for (int corner = 0; corner < 4; corner++) {
        double at[2];
        counterpart(params, motion, x + (corner & 1 ? half : -half), y + (corner & 2 ? half : -half), at);
        if (at[0] < 2 || at[1] < 2 || at[0] > layout->width - 3 || at[1] > layout->height - 3)
            return false;
    }
    return true;
}

gv_verdict gv_field_verdict(const gv_field *field, const gv_field_params *params,
                            const gv_image_layout *layout, const gv_motion *motion) {
    const float *u = gv_test_array(&field->points, "u"), *v = gv_test_array(&field->points, "v");
    const float *uncertainty = gv_test_array(&field->points, "uncertainty");
    const uint8_t *status = gv_test_array(&field->points, "status");
    const gv_grid *grid = &field->grid;
    double sense = params->description == GV_EULERIAN ? -1 : 1, squares = 0, claims = 0;
    gv_verdict verdict = {};
    int seen_ok = 0;
    for (int i = 0; i < grid->columns * grid->rows; i++) {
        int x = grid->x0 + i % grid->columns * grid->step, y = grid->y0 + i / grid->columns * grid->step;
        bool seen = status[i] != GV_STATUS_MASKED && in_view(params, layout, motion, x, y);
        verdict.in_view += seen;
        g_assert_true(status[i] == GV_STATUS_OK ? isfinite(u[i] + v[i]) : isnan(u[i]) && isnan(v[i]));
        if (status[i] != GV_STATUS_OK)
            continue;
        double other[2];
        counterpart(params, motion, x, y, other);
        double miss = hypot(x + sense * u[i] - other[0], y + sense * v[i] - other[1]);
        verdict.ok++;
        verdict.measured += seen && miss < 0.1;
        verdict.worst = fmax(verdict.worst, miss);
        seen_ok += seen;
        claims += seen ? uncertainty[i] * uncertainty[i] : 0;
        squares += seen ? miss * miss : 0;
    }
    verdict.uncertainty = sqrt(claims / seen_ok);
    verdict.rms = sqrt(squares / (2 * seen_ok));
    return verdict;
}
