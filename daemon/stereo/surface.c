#include "stereo/surface_private.h"

#include "base/quantile.h"
#include "compute/dic/kernel/window.h"

enum { MOST_WITNESSES = 300 };

static void *add(gv_surface *self, const char *name, const char *unit, gv_dtype dtype) {
    const gv_grid *grid = &self->params.grid;
    void *data = gv_arena_alloc(self->arena, GV_MEMORY_SHARED, (size_t)self->count * gv_dtype_size(dtype));
    gv_array_list_add(&self->arrays, (gv_array){name, unit, dtype, 2, {grid->rows, grid->columns}, data});
    return data;
}

static void add_arrays(gv_surface *self) {
    static const char *const places[] = {"x_mm", "y_mm", "z_mm"}, *const moves[] = {"u_mm", "v_mm", "w_mm"};
    gv_surface_args *args = &self->args;
    args->u = add(self, "u", "px", GV_F32);
    args->v = add(self, "v", "px", GV_F32);
    args->zncc = add(self, "zncc", "", GV_F32);
    args->status = add(self, "status", "", GV_U8);
    for (int axis = 0; axis < 3; axis++)
        self->place[axis] = add(self, places[axis], "mm", GV_F32);
    for (int axis = 0; axis < 3; axis++)
        args->displacement[axis] = add(self, moves[axis], "mm", GV_F32);
    args->epipolar = add(self, "epipolar_px", "px", GV_F32);
    args->uncertainty = add(self, "uncertainty", "px", GV_F32);
    args->uncertainty_mm = add(self, "uncertainty_mm", "mm", GV_F32);
    args->w_uncertainty = add(self, "w_uncertainty_mm", "mm", GV_F32);
    self->z_uncertainty = add(self, "z_uncertainty_mm", "mm", GV_F32);
    if (!self->params.strain)
        return;
    args->exx = add(self, "exx", "", GV_F32);
    args->eyy = add(self, "eyy", "", GV_F32);
    args->exy = add(self, "exy", "", GV_F32);
    args->e1 = add(self, "e1", "", GV_F32);
    args->e2 = add(self, "e2", "", GV_F32);
    args->strain_uncertainty = add(self, "strain_uncertainty", "", GV_F32);
}

gv_surface *gv_surface_new(gv_backend *backend, const gv_surface_params *params, GError **error) {
    gv_surface *self = g_new0(gv_surface, 1);
    float side = (float)params->subset / (float)params->grid.step;
    self->params = *params;
    self->count = params->grid.rows * params->grid.columns;
    self->witnesses = g_array_new(false, false, sizeof(int));
    self->arena = gv_arena_new(backend, GV_PURPOSE_CORRELATION);
    self->shape = gv_arena_array(self->arena, GV_MEMORY_HOST, gv_shape_point, self->count);
    self->args = (gv_surface_args){
        .rig = params->rig,
        .grid = params->grid,
        .max_epipolar = params->max_epipolar,
        .strain_window = params->strain_window,
        .measure = params->measure,
        .overlap = gv_overlap_factor(params->strain_window, side, true) *
                   gv_overlap_factor(params->strain_window, side, false),
        .shape = gv_arena_array(self->arena, GV_MEMORY_DEVICE, gv_shape_point, self->count),
        .points = gv_arena_array(self->arena, GV_MEMORY_DEVICE, gv_surface_point, self->count)};
    add_arrays(self);
    self->queue = gv_arena_check(self->arena, error) ? gv_queue_new(backend, false, error) : nullptr;
    if (!self->queue)
        g_clear_pointer(&self, gv_surface_free);
    return self;
}

void gv_surface_free(gv_surface *surface) {
    if (!surface)
        return;
    g_clear_pointer(&surface->queue, gv_queue_free);
    gv_arena_free(surface->arena);
    g_array_unref(surface->witnesses);
    g_free(surface);
}

const gv_array_list *gv_surface_arrays(const gv_surface *surface) {
    return &surface->arrays;
}

const gv_rigid *gv_surface_frame(const gv_surface *surface) {
    return &surface->args.frame;
}

static const void *data_of(const gv_field *field, const char *name) {
    return gv_array_list_find(&field->points, name)->data;
}

static gv_matches matches_of(const gv_field *field, bool with_warp) {
    gv_matches matches = {data_of(field, "u"), data_of(field, "v"), data_of(field, "zncc"),
                          data_of(field, "uncertainty"), .status = data_of(field, "status")};
    if (with_warp) {
        matches.ux = data_of(field, "ux"), matches.uy = data_of(field, "uy");
        matches.vx = data_of(field, "vx"), matches.vy = data_of(field, "vy");
    }
    return matches;
}

static void find_shape(gv_surface *self, int index) {
    const gv_matches *second = &self->args.seen[1];
    gv_shape_point *point = &self->shape[index];
    *point = (gv_shape_point){{NAN, NAN, NAN},
                              second->u[index],
                              second->v[index],
                              NAN,
                              second->uncertainty[index] * second->uncertainty[index],
                              second->zncc[index],
                              second->status[index]};
    if (point->status != GV_STATUS_OK)
        return;
    gv_sighting sighting = gv_rig_triangulate(
        &self->params.rig, gv_grid_pixel(&self->params.grid, index, 0, 0), gv_surface_match(self, index));
    point->epipolar = (float)sighting.epipolar;
    if (gv_sighting_is_credible(&sighting, self->params.max_epipolar))
        point->place = sighting.point;
    else
        point->status = GV_STATUS_OUTLIER;
}

static void place_shape(gv_surface *self, int index) {
    gv_shape_point *point = &self->shape[index];
    const gv_rigid *frame = &self->args.frame;
    gv_vec variance = gv_rig_variance(&self->params.rig, point->place, 0, point->variance, &frame->rotation);
    self->z_uncertainty[index] = (float)sqrt(variance.z);
    point->place = gv_move(frame, point->place);
    self->place[0][index] = (float)point->place.x;
    self->place[1][index] = (float)point->place.y;
    self->place[2][index] = (float)point->place.z;
}

static void choose_witnesses(gv_surface *self) {
    int shaped = 0;
    for (int index = 0; index < self->count; index++)
        shaped += self->shape[index].status == GV_STATUS_OK;
    g_array_set_size(self->witnesses, 0);
    for (int index = 0, seen = 0; index < self->count; index++)
        if (self->shape[index].status == GV_STATUS_OK && seen++ % (shaped / MOST_WITNESSES + 1) == 0)
            g_array_append_val(self->witnesses, index);
}

/* A copy that fails is reported with the next measurement. */
bool gv_surface_set_shape(gv_surface *surface, const gv_field *second, GError **error) {
    gv_surface_args *args = &surface->args;
    args->seen[1] = matches_of(second, true);
    args->any_masked = false;
    for (int index = 0; index < surface->count; index++) {
        find_shape(surface, index);
        args->any_masked |= surface->shape[index].status == GV_STATUS_MASKED;
    }
    if (!gv_surface_check_fit(surface, error))
        return false;
    args->frame = surface->params.camera_axes ? (gv_rigid){GV_IDENTITY, {}} : gv_surface_best_frame(surface);
    for (int index = 0; index < surface->count; index++)
        place_shape(surface, index);
    choose_witnesses(surface);
    gv_queue_copy(surface->queue, (void *)args->shape, surface->shape,
                  (size_t)surface->count * sizeof *args->shape);
    return true;
}

/* Of the witnesses' distances from their lines, or of the change of those since the reference. */
static double epipolar_median(const gv_surface *self, bool drift) {
    g_autoptr(GArray) sample = g_array_sized_new(false, false, sizeof(double), self->witnesses->len);
    for (guint k = 0; k < self->witnesses->len; k++) {
        int index = g_array_index(self->witnesses, int, k);
        double now = self->args.epipolar[index],
               value = drift ? now - self->shape[index].epipolar : fabs(now);
        g_array_append_val(sample, value);
    }
    gv_sort_finite(sample);
    return gv_quantile(sample, 0.5);
}

static int count_ok(const uint8_t *status, int count) {
    int ok = 0;
#pragma omp simd reduction(+ : ok)
    for (int index = 0; index < count; index++)
        ok += status[index] == GV_STATUS_OK;
    return ok;
}

bool gv_surface_measure(gv_surface *surface, const gv_field *first, const gv_field *second,
                        gv_surface_outcome *outcome, GError **error) {
    const struct gv_surface_kernels *kernels = gv_queue_kernels(surface->queue)->surface;
    gv_surface_args *args = &surface->args;
    args->seen[0] = matches_of(first, false);
    args->seen[1] = matches_of(second, true);
    gv_range_push(surface->queue, "surface");
    kernels->gather(surface->queue, args, surface->count);
    kernels->move(surface->queue, args, surface->count);
    if (surface->params.strain)
        kernels->strain(surface->queue, args, surface->count);
    bool done = gv_queue_wait(surface->queue, error);
    gv_range_pop(surface->queue);
    *outcome = (gv_surface_outcome){count_ok(args->status, surface->count), epipolar_median(surface, false),
                                    epipolar_median(surface, true)};
    return done;
}
